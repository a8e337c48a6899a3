"""Keys, ciphertexts and secrets of ML-KEM and X25519MLKEM768 pass both ways with OpenSSL 3.5 or later.

CTRUGPU_OPENSSL names its executable, if that is not the first openssl on the PATH.
"""

import itertools
import os
import shutil
import subprocess
import unittest

from libcrypto import Libcrypto
from support import TIMEOUT, CliTest, main

OPENSSL = os.environ.get("CTRUGPU_OPENSSL") or shutil.which("openssl")
SCHEMES = ["ml-kem-512", "ml-kem-768", "ml-kem-1024"]
FORMS = {"pkix": "seed-priv", "pkix-seed": "seed-only", "pkix-expanded": "priv-only"}


def has_ml_kem():
    return OPENSSL and b"ML-KEM" in subprocess.check_output([OPENSSL, "list", "-kem-algorithms"])


@unittest.skipUnless(has_ml_kem(), "no OpenSSL with ML-KEM; set CTRUGPU_OPENSSL")
class OpenSsl(CliTest):
    def openssl(self, line):
        return subprocess.check_output([OPENSSL, *line.split()], cwd=self.folder, timeout=TIMEOUT)

    def require_agreement_both_ways(self, scheme):
        self.succeeds("encaps --force --format raw --public-key pk --ciphertext ct --shared-secret ours")
        self.openssl("pkeyutl -decap -inkey sk -in ct -secret theirs")
        self.assertEqual(self.read("ours"), self.read("theirs"))
        self.openssl("pkeyutl -encap -pubin -inkey pk -out ct -secret theirs")
        received = self.succeeds(
            f"decaps --scheme {scheme} --secret-key sk --ciphertext ct --shared-secret -"
        )
        self.assertEqual(received, self.read("theirs"))
        self.assertNotEqual(received, self.read("ours"))

    def test_our_keys(self):
        for scheme, form in itertools.product(SCHEMES, FORMS):
            with self.subTest(scheme=scheme, form=form):
                self.succeeds(
                    f"keygen --force --scheme {scheme} --format {form} --public-key pk --secret-key sk"
                )
                self.assertEqual(self.openssl("pkey -in sk -pubout"), self.read("pk"))
                self.require_agreement_both_ways(scheme)

    def test_our_der_keeps_its_seed(self):
        for scheme in SCHEMES:
            self.succeeds(f"keygen --force --scheme {scheme} --format der --public-key pk --secret-key sk")
            seed_only = self.openssl("pkey -in sk -provparam ml-kem.output_formats=seed-only -outform der")
            self.assertEqual(seed_only, self.read("sk"))
            self.require_agreement_both_ways(scheme)

    def test_a_passphrase_file_means_what_it_did_to_them(self):
        self.openssl("genpkey -algorithm ml-kem-512 -out sk")
        for text in (b"example\r\n", b" example \n", b"\xef\xbb\xbfexample"):
            self.write("pw", text)
            self.openssl("pkcs8 -topk8 -in sk -passout file:pw -out encrypted")
            opened = self.succeeds(
                "convert encrypted --passphrase-file pw --no-passphrase -o - --format pkix"
            )
            self.assertEqual(opened, self.read("sk"))

    def test_their_keys(self):
        for scheme, (form, theirs) in itertools.product(SCHEMES, FORMS.items()):
            with self.subTest(scheme=scheme, form=form):
                self.openssl(f"genpkey -algorithm {scheme} -provparam ml-kem.output_formats={theirs} -out sk")
                self.openssl("pkey -in sk -pubout -text_pub -out pk")
                self.assertEqual(self.succeeds("convert sk -o - --format", form), self.read("sk"))
                self.require_agreement_both_ways(scheme)

    def test_their_encrypted_keys(self):
        self.write("pw", "clé 密钥\n".encode())
        self.openssl("genpkey -algorithm ml-kem-768 -out sk")
        for flags in (
            "",
            "-outform der",
            "-scrypt",
            "-v2 aes-128-cbc -v2prf hmacWithSHA512",
            "-v1 PBE-SHA1-3DES",
        ):
            with self.subTest(flags):
                self.openssl(f"pkcs8 -topk8 -in sk -passout file:pw -out encrypted {flags}")
                opened = self.succeeds(
                    "convert encrypted --passphrase-file pw --no-passphrase -o - --format pkix"
                )
                self.assertEqual(opened, self.read("sk"))

    def test_x25519mlkem768(self):
        theirs, flags = (
            Libcrypto(OPENSSL, "X25519MLKEM768"),
            "--scheme x25519-ml-kem-768 --format raw --force",
        )
        self.succeeds("keygen --public-key pk --secret-key sk", flags)
        for maker, (public, secret) in {
            "we": (self.read("pk"), self.read("sk")),
            "they": theirs.keygen(),
        }.items():
            with self.subTest(keys_made_by=maker):
                self.write("sk", secret)
                self.assertEqual(self.succeeds("pubkey --secret-key sk --public-key -", flags), public)
                sent = self.succeeds(
                    "encaps --public-key - --ciphertext ct --shared-secret -", flags, input=public
                )
                self.assertEqual(theirs.decaps(secret, self.read("ct")), sent)
                ciphertext, sent = theirs.encaps(public)
                line = "decaps --secret-key sk --ciphertext - --shared-secret -"
                self.assertEqual(self.succeeds(line, flags, input=ciphertext), sent)


if __name__ == "__main__":
    main()
