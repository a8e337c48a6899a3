"""What is particular to X-Wing and X25519MLKEM768. test_openssl.py and test_pyca.py also check them."""

import base64
import itertools
import json

import der
from reference import pem, split, unpem
from support import BAD_INPUT, INPUT_OUTPUT, ROOT, USAGE, WRONG_KEY, CliTest, main
from test_commands import DECAPS, ENCAPS, FORMATS, HYBRIDS, SIZES

SAMPLES = ROOT / "tests/records/samples"
X_WING, TLS = HYBRIDS
KEYGEN = "keygen --force --public-key pk --secret-key sk"
SEED = bytes(range(32))
PUBLIC_KEY_BYTES, CIPHERTEXT_BYTES = 1216, 1120
ORDER_EIGHT = 325606250916557431795983626356110631294008115727848805560023387167927233504
LOW_ORDER = [value.to_bytes(32, "little") for value in (0, 1 + 2**255, 2**255 - 19, ORDER_EIGHT)]


def sample(name, scheme=X_WING):
    return (SAMPLES / scheme / name).read_bytes()


class Samples(CliTest):
    def test_they_are_still_written_and_read(self):
        for scheme, secret in {
            X_WING: "8665d0ea001f3b5ffab19a4554a813153818c7ad352806b0168548458871a32f",
            TLS: "ef91db44b6cd5b2c50f483481a3d6e2a08cc149764fcb8dc568851332da45ed9"
            "b52d6135428972abd805ef1a50a3ecd24feb7bb3c4643b462849a78ac7796e56",
        }.items():
            flags = f"--force --scheme {scheme} --seeds -"
            self.succeeds(
                "keygen --public-key pk --secret-key sk", flags, input=bytes(range(SIZES[scheme].seed))
            )
            self.succeeds(ENCAPS, flags, input=bytes(range(128, 192)))
            for ours, name in {"pk": "public-key", "sk": "secret-key", "ct": "ciphertext"}.items():
                self.assertEqual(self.read(ours), sample(name, scheme), name)
            for key in (SAMPLES / scheme).glob("*-key*"):
                if key.name.startswith("public"):
                    continue
                with self.subTest(scheme=scheme, key=key.name):
                    self.write("pw", b"example")
                    line = "decaps --format hex --passphrase-file pw --ciphertext ct --shared-secret -"
                    self.assertEqual(self.succeeds(line, "--secret-key", key).decode(), secret + "\n")

    def test_standard_forms_are_the_draft_s(self):
        for form, suffix in {
            "pkix": "pem",
            "pkix-seed": "pem",
            "pkix --compact": "pem",
            "der": "der",
        }.items():
            self.succeeds(KEYGEN, f"--scheme x-wing --seeds - --format {form}", input=SEED)
            self.assertEqual(self.read("pk"), sample(f"public-key.{suffix}"))
            self.assertEqual(self.read("sk"), sample(f"secret-key.{suffix}"))
        public = self.succeeds("convert pk -o - --format raw")
        self.assertEqual(sample("public-key.der"), der.public_key(der.X_WING, public))
        self.assertEqual(sample("secret-key.der"), der.private_key(der.X_WING, SEED))
        self.assertEqual(unpem(sample("secret-key.pem")), sample("secret-key.der"))
        # The draft's appendix D has this key, and its public key starts with these bytes.
        self.assertEqual(public[:16].hex(), "6f54098a0a0e641146614b6960ba60d8")


class XWingKeys(CliTest):
    def test_a_secret_key_has_one_form_whether_or_not_it_is_called_compact(self):
        seeds = bytes(range(96))
        for form in [*FORMATS, "pkix"]:
            self.succeeds(KEYGEN, f"--scheme x-wing --format {form} --seeds -", input=seeds)
            usual = self.read("sk")
            self.succeeds(KEYGEN, f"--scheme x-wing --format {form} --seeds - --compact", input=seeds)
            self.assertEqual(self.read("sk"), usual)
            bare = "--scheme x-wing --kind secret-key"
            for flags in ("", "--compact"):
                self.assertEqual(self.succeeds("convert sk -o - --format raw", bare, flags), seeds)
                facts = json.loads(self.succeeds("inspect sk --json", bare, flags))
                self.assertEqual((facts["count"], facts["record_bytes"], "compact" in facts), (3, 32, False))
                line = f"pubkey --secret-key sk --public-key - --format {form}"
                self.assertEqual(self.succeeds(line, "--scheme x-wing", flags), self.read("pk"))

    def test_none_is_written_expanded(self):
        self.fails(USAGE, KEYGEN, "--scheme x-wing --format pkix-expanded", saying="never written expanded")
        line = "convert - -o out --format pkix-expanded"
        self.fails(USAGE, line, input=sample("secret-key"), saying="never written expanded")

    def test_many_fresh_keys_in_pem_open_their_own_ciphertexts(self):
        self.succeeds(KEYGEN, "--scheme x-wing --count 300 --format pkix")
        self.succeeds(ENCAPS)
        self.succeeds(DECAPS)
        self.assertEqual(self.read("received"), self.read("sent"))
        self.assertEqual(len(set(split(self.read("sent"), 32))), 300)
        self.succeeds(KEYGEN, "--scheme x-wing --count 300 --format pkix")
        self.fails(WRONG_KEY, DECAPS, "--force", saying="other keys")

    def test_other_layouts_are_the_same_key(self):
        public, secret = sample("public-key.der"), sample("secret-key.der")
        certificate = der.certificate(public, "me", "issuer")
        for data in (
            base64.b64encode(secret),
            der.private_key(der.X_WING, SEED, attributes=True, public=public[-PUBLIC_KEY_BYTES:]),
            pem("CERTIFICATE", certificate) + sample("secret-key.pem"),
            sample("secret-key.pem").decode().replace("\n", "\r\n").encode("utf-16"),
        ):
            self.assertEqual(self.succeeds("convert - -o -", input=data), sample("secret-key"))
        for data in (public, base64.b64encode(public), certificate):
            self.assertEqual(self.succeeds("convert - -o -", input=data), sample("public-key"))

    def test_damaged_layouts_are_refused(self):
        public = sample("public-key.der")[-PUBLIC_KEY_BYTES:]
        for data, saying in [
            (der.private_key(der.X_WING, der.octets(SEED)), "a key of 34 bytes, not 32"),
            (der.private_key(der.X_WING, bytes(2464)), "a key of 2464 bytes, not 32"),
            (der.private_key(der.X_WING, SEED[::-1], public=public), "another key's"),
            (der.public_key(der.X_WING, public[:-32]), "a public key of 1184 bytes, not 1216"),
            (sample("secret-key.pem") + base64.b64encode(sample("secret-key.der")), "look like a key"),
        ]:
            self.fails(BAD_INPUT, "inspect -", input=data, saying=saying)

    def test_longer_keys_are_not_taken_for_many_secret_keys(self):
        for form, name in itertools.product(("raw", "hex"), ("public-key", "secret-key")):
            data = self.succeeds(f"convert - -o - --format {form}", input=sample(name, TLS))
            message = self.fails(
                BAD_INPUT, "pubkey --scheme x-wing --secret-key - --public-key pk", input=data
            )
            self.assertIn("a public or expanded key" if form == "raw" else "expected 64 hex digits", message)
            self.assertNotIn("--compact", message)
        self.succeeds(KEYGEN, "--scheme x-wing --count 76 --format raw")
        self.assertEqual(
            self.succeeds("pubkey --scheme x-wing --secret-key sk --public-key - --format raw"),
            self.read("pk"),
        )

    def test_force_does_not_lose_one(self):
        for name in ("secret-key", "secret-key.pem", "secret-key.der", "encrypted-key.pem"):
            self.write("old", sample(name))
            line = "convert - -o old --force"
            self.fails(INPUT_OUTPUT, line, input=sample("public-key"), saying="holds a secret key")


class TlsKeys(CliTest):
    def test_they_have_no_standard_form(self):
        for form in ("pkix", "pkix-seed", "pkix-expanded", "der"):
            saying = [TLS + " has no standard form", "raw"]
            self.fails(USAGE, KEYGEN, f"--scheme {TLS} --format {form}", saying=saying)
            self.fails(
                USAGE, f"convert - -o out --format {form}", input=sample("public-key", TLS), saying=saying
            )

    def test_the_two_hybrids_are_not_mixed(self):
        self.write("sk", sample("secret-key"))
        self.write("ct", sample("ciphertext", TLS))
        self.fails(BAD_INPUT, DECAPS, saying=[X_WING, TLS])


class LowOrderPoints(CliTest):
    def spoil(self, name, size, record, point):
        data = self.read(name)
        self.write("bad", data[: record * size - 32] + point + data[record * size :])

    def test_the_file_and_record_are_named(self):
        cases = zip([(1, 1), (3, 2), (300, 300), (300, 257)], LOW_ORDER, strict=True)
        for scheme, ((count, record), point) in itertools.product(HYBRIDS, list(cases)):
            flags = f"--scheme {scheme} --force"
            for keys in {1, count}:
                with self.subTest(scheme=scheme, count=count, keys=keys):
                    self.succeeds(
                        "keygen --public-key pk --secret-key sk --format raw", flags, f"--count {keys}"
                    )
                    self.succeeds(ENCAPS, flags, f"--format raw --count {count}")
                    self.spoil("ct", CIPHERTEXT_BYTES, record, point)
                    line = "decaps --secret-key sk --ciphertext bad --shared-secret received"
                    self.fails(BAD_INPUT, line, flags, saying=[f"bad: record {record}: ", "low order"])

                    bad_key = min(record, keys)
                    self.spoil("pk", PUBLIC_KEY_BYTES, bad_key, point)
                    saying = f"bad: record {bad_key}: expected a valid {scheme} public key"
                    for line in (
                        "encaps --public-key bad --ciphertext out --shared-secret secrets",
                        "convert bad -o out --kind public-key",
                    ):
                        self.fails(BAD_INPUT, line, flags, saying=saying)


if __name__ == "__main__":
    main()
