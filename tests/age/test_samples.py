"""Keys and files that were released must work for good, and be what docs/encryption.md says."""

import hashlib
import hmac
import itertools
import struct

import support
from age_support import (
    NTRU_SCHEMES,
    SAMPLE_SEED,
    SAMPLE_TEXT,
    SAMPLES,
    SCHEMES,
    AgeTest,
    bech32,
    header_stanzas,
    sample_key,
    unb64,
    unbech32,
)


def x25519(scalar, point=b"\x09"):
    """RFC 7748's ladder."""
    p = 2**255 - 19
    k = int.from_bytes(scalar, "little") & (2**254 - 8) | 2**254
    u = int.from_bytes(point, "little")
    ladder = [(1, 0), (u, 1)]
    for i in reversed(range(255)):
        bit = k >> i & 1
        (x, z), (x2, z2) = ladder[bit], ladder[1 - bit]
        ladder[bit] = (x * x - z * z) ** 2 % p, 4 * x * z * (x * x + 486662 * x * z + z * z) % p
        ladder[1 - bit] = (x * x2 - z * z2) ** 2 % p, u * (x * z2 - z * x2) ** 2 % p
    x, z = ladder[0]
    return (x * pow(z, -1, p) % p).to_bytes(32, "little")


def chacha20_stream(key):
    """The 64 bytes that RFC 8439's AEAD encrypts with first, under a zero nonce."""
    start = struct.unpack("<12I", b"expand 32-byte k" + key) + (1, 0, 0, 0)
    x = list(start)
    for quarter in range(80):
        a, b, c, d = (4 * row + (quarter + row * (quarter // 4 % 2)) % 4 for row in range(4))
        for total, term, turned, bits in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            x[total] = (x[total] + x[term]) % 2**32
            mixed = x[turned] ^ x[total]
            x[turned] = (mixed << bits | mixed >> 32 - bits) % 2**32
    return struct.pack("<16I", *((i + j) % 2**32 for i, j in zip(x, start, strict=True)))


def hkdf(material, info):
    return hmac.digest(hmac.digest(b"", material, "sha256"), info + b"\x01", "sha256")


class SamplesTest(AgeTest):
    def test_each_identity_gives_its_recipient_and_opens_its_file(self):
        for scheme, backend in itertools.product([*SCHEMES, "x25519"], ["", "--backend portable"]):
            with self.subTest(scheme=scheme, backend=backend):
                identity = SAMPLES / f"{scheme}.identity"
                recipient = self.succeeds("pubkey --public-key - --secret-key", identity, backend)
                self.assertEqual(recipient, (SAMPLES / f"{scheme}.recipient").read_bytes())
                self.assertEqual(
                    self.succeeds("decrypt -i", identity, backend, SAMPLES / f"{scheme}.age"), SAMPLE_TEXT
                )

    def test_age_s_own_hybrid_is_x_wing_under_either_name(self):
        for scheme in ("x-wing", "ml-kem-768"):
            self.keygen(scheme, scheme)
            identity = self.read(scheme).decode().split()[-1]
            line = "pubkey --scheme x-wing --format raw --secret-key - --public-key -"
            public = self.succeeds(line, input=unbech32(identity))
            self.assertEqual(identity, bech32("AGE-SECRET-KEY-PQ-", unbech32(identity)))
            self.assertEqual(self.read(scheme + ".pub").decode(), bech32("age1pq", public) + "\n")

    def test_the_plugin_suites_follow_their_specification(self):
        """Only the bare KEM is the product's here."""
        for number, scheme in enumerate(NTRU_SCHEMES, 1):
            with self.subTest(scheme):
                label = f"ctrugpu/v1/{scheme}+x25519".encode()
                seeds = hashlib.shake_256(SAMPLE_SEED + label).digest(96)
                raw = f"--scheme {scheme} --format raw --force --secret-key sk"
                public = self.succeeds("keygen --seeds - --public-key -", raw, input=seeds[:64]) + x25519(
                    seeds[64:]
                )
                suite = bytes([number])
                self.assertEqual(
                    sample_key(scheme, "identity"), bech32("AGE-PLUGIN-CTRU-", suite + SAMPLE_SEED)
                )
                self.assertEqual(sample_key(scheme, "recipient"), bech32("age1ctru", suite + public))

                file = (SAMPLES / f"{scheme}.age").read_bytes()
                [(line, body)] = header_stanzas(file)
                self.assertEqual(line.split()[0], label.decode())
                sent = unb64(line.split()[1])
                secrets = self.succeeds("decaps --ciphertext - --shared-secret -", raw, input=sent[:-32])
                secrets += x25519(seeds[64:], sent[-32:])
                key = hkdf(hashlib.sha3_256(secrets + sent + public + label).digest(), label)
                file_key = bytes(a ^ b for a, b in zip(body[:16], chacha20_stream(key)[:16], strict=True))
                signed, _, rest = file.partition(b"--- ")
                mac = hmac.digest(hkdf(file_key, b"header"), signed + b"---", "sha256")
                self.assertEqual(mac, unb64(rest[:43].decode()))


if __name__ == "__main__":
    support.main()
