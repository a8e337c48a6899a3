"""Messages pass both ways between ctrugpu and pyca/cryptography, and the working group's vectors open."""

import hashlib
import json
import os
import random
from pathlib import Path

from fleet import IDS, FleetTest
from support import main

try:
    from cryptography.hazmat.primitives import hpke
    from cryptography.hazmat.primitives.asymmetric import mlkem, x25519
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305

    KEMS = {
        "x-wing": hpke.KEM.MLKEM768_X25519,
        "ml-kem-768": hpke.KEM.MLKEM768,
        "ml-kem-1024": hpke.KEM.MLKEM1024,
    }
except (ImportError, AttributeError):
    KEMS = {}
AEADS = ["aes-128-gcm", "aes-256-gcm", "chacha20-poly1305"]


def private_key(scheme, seed):
    if scheme != "x-wing":
        kind = mlkem.MLKEM768PrivateKey if scheme == "ml-kem-768" else mlkem.MLKEM1024PrivateKey
        return kind.from_seed_bytes(seed)
    both = hashlib.shake_256(seed).digest(96)
    return hpke.MLKEM768X25519PrivateKey(
        mlkem.MLKEM768PrivateKey.from_seed_bytes(both[:64]),
        x25519.X25519PrivateKey.from_private_bytes(both[64:]),
    )


class WithPyca(FleetTest):
    def setUp(self):
        if not KEMS:
            self.skipTest("needs pyca/cryptography 48 or later")
        super().setUp()

    def test_both_directions(self):
        messages = dict(zip(IDS, map(random.Random(4).randbytes, (1, 32, 33, 5000)), strict=True))
        self.write_messages(messages)
        for scheme, kem in KEMS.items():
            self.make_keys(IDS, f"--scheme {scheme} --compact")
            keys = {each: private_key(scheme, seed) for each, seed in self.values("keys.csv").items()}
            for aead, info in zip(AEADS, ("", "fw-2027", "ü" * 100), strict=True):
                suite = hpke.Suite(
                    kem, hpke.KDF.HKDF_SHA256, getattr(hpke.AEAD, aead.upper().replace("-", "_"))
                )
                flags = f"--aead {aead} --force" + (f" --info {info}" if info else "")
                self.succeeds("seal --public-key fleet.csv --messages messages.csv -o ours.csv", flags)
                opened = {
                    each: suite.decrypt(sealed, keys[each], info.encode())
                    for each, sealed in self.values("ours.csv").items()
                }
                self.assertEqual(opened, messages, (scheme, aead))

                rows = [
                    [each, suite.encrypt(messages[each], keys[each].public_key(), info.encode()).hex()]
                    for each in reversed(IDS)
                ]
                self.write_rows("theirs.csv", [["id", "sealed"], *rows])
                self.succeeds("open --secret-key keys.csv --sealed theirs.csv -o opened.csv", flags)
                self.assertEqual(self.values("opened.csv"), messages, (scheme, aead))

    def test_the_working_groups_keys_and_nonces(self):
        """Their messages have associated data, so pyca seals each again without it, under their key."""
        path = Path(os.environ.get("CTRUGPU_VECTORS", "")) / "ietf/hpke-pq.json"
        if not path.exists():
            self.skipTest("CTRUGPU_VECTORS does not name a folder with ietf/hpke-pq.json")
        schemes = {0x40: "ml-kem-512", 0x41: "ml-kem-768", 0x647A: "x-wing"}
        vectors = [
            each for each in json.loads(path.read_text()) if each["kem_id"] in schemes and each["kdf_id"] == 1
        ]
        self.assertEqual(len(vectors), 3)
        for vector in vectors:
            key, nonce, enc, info = (
                bytes.fromhex(vector[name]) for name in ("key", "base_nonce", "enc", "info")
            )
            message = bytes.fromhex(vector["encryptions"][0]["pt"])
            cipher = (ChaCha20Poly1305 if vector["aead_id"] == 3 else AESGCM)(key)
            self.write("sealed", enc + cipher.encrypt(nonce, message, None))
            self.write_rows(
                "key.csv", [["scheme", "secret_key"], [schemes[vector["kem_id"]], vector["skRm"]]]
            )
            flags = f"--aead {AEADS[vector['aead_id'] - 1]} --info {info.decode()}"
            self.assertEqual(self.succeeds("open --secret-key key.csv --sealed sealed -o -", flags), message)


if __name__ == "__main__":
    main()
