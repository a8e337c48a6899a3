"""ML-KEM keys as standard PEM. test_openssl.py checks them against another implementation."""

from reference import pem, unpem
from support import BAD_INPUT, ROOT, USAGE, CliTest, main

SAMPLES = ROOT / "tests/records/samples/pkix"
SEED = bytes(range(64))
KEYGEN = "keygen --scheme ml-kem-512 --force --public-key pk --secret-key sk"
FORMS = {"pkix": "combined", "pkix-seed": "seed", "pkix-expanded": "expanded"}


def sample(name):
    return (SAMPLES / name).read_bytes()


class StandardPem(CliTest):
    def convert(self, data, form):
        return self.succeeds("convert - -o - --format", form, input=data)

    def test_keygen_writes_the_pinned_samples(self):
        for form, name in FORMS.items():
            self.succeeds(KEYGEN, "--seeds - --format", form, input=SEED)
            self.assertEqual((self.read("pk"), self.read("sk")), (sample("public"), sample(name)))

    def test_every_form_is_the_same_key(self):
        self.succeeds(KEYGEN, "--seeds -", input=SEED)
        self.assertEqual(self.convert(sample("public"), "ctru"), self.read("pk"))
        for name in FORMS.values():
            self.assertEqual(self.convert(sample(name), "ctru"), self.read("sk"))
            windows = ("Key:\r\n" + sample(name).decode().replace("\n", "\r\n")).encode("utf-16")
            public = self.succeeds("pubkey --secret-key - --public-key - --format pkix", input=windows)
            self.assertEqual(public, sample("public"))

    def test_a_seed_is_kept_where_there_is_one(self):
        self.assertEqual(self.convert(sample("combined"), "pkix-seed"), sample("seed"))
        mixed = sample("seed") + sample("expanded")
        self.assertEqual(self.convert(mixed, "pkix"), sample("combined") + sample("expanded"))
        self.fails(
            BAD_INPUT, "convert - -o s --format pkix-seed", input=mixed, saying=["record 2", "no seed"]
        )
        bare = self.convert(sample("seed"), "ctru")
        self.assertEqual(self.convert(bare, "pkix"), sample("expanded"))
        self.fails(BAD_INPUT, "convert - -o s --format pkix-seed", input=bare, saying="record 1")

    def test_many_keys_are_many_blocks(self):
        self.succeeds(KEYGEN, "--count 300 --format pkix-seed")
        self.assertEqual(len(set(self.read("sk").split(b"-----BEGIN PRIVATE KEY-----")[1:])), 300)
        self.succeeds("encaps --public-key pk --ciphertext ct --shared-secret sent")
        received = self.succeeds("decaps --secret-key sk --ciphertext ct --shared-secret -")
        self.assertEqual((received, len(received)), (self.read("sent"), 300 * 32))

    def test_refusals(self):
        combined, seed = unpem(sample("combined")), unpem(sample("seed"))
        expanded = unpem(sample("expanded"))
        for data, saying in [
            (pem("PRIVATE KEY", combined[:-1] + b"\0"), "expected the key that its seed gives"),
            (pem("PRIVATE KEY", combined[:-1]), "DER that is damaged"),
            (pem("PRIVATE KEY", combined * 9), "DER that is damaged"),
            (pem("PRIVATE KEY", combined * 99), "at most 65536 bytes"),
            (
                pem("PRIVATE KEY", seed[:17] + b"\x09" + seed[18:]),
                "another algorithm, 2.16.840.1.101.3.4.4.9",
            ),
            (pem("PUBLIC KEY", seed), "expected the label PRIVATE KEY"),
            (pem("PUBLIC KEY", unpem(sample("public"))[:22] + b"\xff" * 800), "expected a valid ml-kem-512"),
            (pem("RSA PRIVATE KEY", seed), "a block labelled RSA PRIVATE KEY"),
            (pem("PRIVATE KEY", expanded[:28] + expanded[31:34] + expanded[31:]), "does not fit"),
            (sample("seed") + pem("PRIVATE KEY", seed[:17] + b"\x02" + seed[18:]), "found an ml-kem-768"),
            (sample("seed") + sample("seed")[1:], "line 6: these digits look like a key"),
        ]:
            self.fails(BAD_INPUT, "inspect -", input=data, saying=saying)
        line = "encaps --public-key - --ciphertext ct --shared-secret s --format pkix"
        self.fails(USAGE, line, input=sample("public"), saying="--format raw")


if __name__ == "__main__":
    main()
