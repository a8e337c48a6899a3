"""The hybrids pass both ways with pyca/cryptography, whose X-Wing can be reached only through HPKE."""

import hashlib
import hmac
import unittest

from support import CliTest, main

try:
    from cryptography.hazmat.primitives import hpke
    from cryptography.hazmat.primitives.asymmetric import mlkem, x25519
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

    SUITE = hpke.Suite(hpke.KEM.MLKEM768_X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
except (ImportError, AttributeError):
    SUITE = None

CIPHERTEXT_BYTES = 1120


def hpke_cipher(secret):
    """The cipher and nonce that RFC 9180's base mode derives for SUITE, with no info."""
    suite = b"HPKE-v1HPKE\x64\x7a\0\1\0\3"

    def extract(salt, label):
        return hmac.digest(salt, suite + label, "sha256")

    def expand(label, size):
        context = b"\0" + extract(b"", b"psk_id_hash") + extract(b"", b"info_hash")
        info = bytes([0, size]) + suite + label + context
        return hmac.digest(extract(secret, b"secret"), info + b"\1", "sha256")[:size]

    return ChaCha20Poly1305(expand(b"key", 32)), expand(b"base_nonce", 12)


def private_halves(material):
    return (
        mlkem.MLKEM768PrivateKey.from_seed_bytes(material[:64]),
        x25519.X25519PrivateKey.from_private_bytes(material[64:]),
    )


def public_halves(key):
    return (
        mlkem.MLKEM768PublicKey.from_public_bytes(key[:-32]),
        x25519.X25519PublicKey.from_public_bytes(key[-32:]),
    )


@unittest.skipUnless(SUITE, "no pyca/cryptography with X-Wing")
class Pyca(CliTest):
    def keygen(self, scheme):
        self.flags = f"--scheme {scheme} --format raw"
        self.succeeds("keygen --compact --public-key pk --secret-key sk", self.flags)

    def encaps(self):
        secret = self.succeeds("encaps --public-key pk --ciphertext ct --shared-secret -", self.flags)
        return self.read("ct"), secret

    def decaps(self, ciphertext):
        line = "decaps --compact --secret-key sk --ciphertext - --shared-secret -"
        return self.succeeds(line, self.flags, input=ciphertext)

    def test_x_wing(self):
        self.keygen("x-wing")
        theirs = hpke.MLKEM768X25519PrivateKey(*private_halves(hashlib.shake_256(self.read("sk")).digest(96)))
        ciphertext, secret = self.encaps()
        cipher, nonce = hpke_cipher(secret)
        self.assertEqual(
            SUITE.decrypt(ciphertext + cipher.encrypt(nonce, b"to them", b""), theirs), b"to them"
        )

        sealed = SUITE.encrypt(b"to us", hpke.MLKEM768X25519PublicKey(*public_halves(self.read("pk"))))
        cipher, nonce = hpke_cipher(self.decaps(sealed[:CIPHERTEXT_BYTES]))
        self.assertEqual(cipher.decrypt(nonce, sealed[CIPHERTEXT_BYTES:], b""), b"to us")

    def test_the_tls_group_is_its_two_halves(self):
        self.keygen("x25519-ml-kem-768")
        lattice, curve = private_halves(self.read("sk"))
        ciphertext, secret = self.encaps()
        share = x25519.X25519PublicKey.from_public_bytes(ciphertext[-32:])
        self.assertEqual(lattice.decapsulate(ciphertext[:-32]) + curve.exchange(share), secret)

        lattice, curve = public_halves(self.read("pk"))
        secret, ciphertext = lattice.encapsulate()
        ephemeral = x25519.X25519PrivateKey.generate()
        received = self.decaps(ciphertext + ephemeral.public_key().public_bytes_raw())
        self.assertEqual(received, secret + ephemeral.exchange(curve))


if __name__ == "__main__":
    main()
