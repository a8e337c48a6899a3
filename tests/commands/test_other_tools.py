"""ML-KEM keys as other software writes them, and as editors and mail programs damage them."""

import base64
import itertools
import json
import re

import der
from reference import pem, split, unpem
from support import BAD_INPUT, ROOT, USAGE, CliTest, main

SAMPLES = ROOT / "tests/records/samples"
ROOT_CA = der.certificate(der.public_key(der.ML_DSA_65, bytes(1952)), "root", "root", 49856)
MIDDLE_CA = der.certificate(der.public_key(der.ML_DSA_65, bytes(1952)), "middle", "root")
CURVE_KEY = der.public_key(der.ELLIPTIC_CURVE, b"\4" + bytes(64))


class Key:
    def __init__(self, test, number=0, scheme="ml-kem-768"):
        self.seed = bytes(range(number, number + 64))
        line = f"keygen --force --scheme {scheme} --format raw --seeds - --public-key pk --secret-key sk"
        test.succeeds(line, input=self.seed)
        self.public, self.secret = test.read("pk"), test.read("sk")
        self.algorithm = der.identifier(scheme)
        self.info = der.public_key(self.algorithm, self.public)
        self.certificate = der.certificate(self.info, f"host {number}", "middle")
        self.private = self.holding(der.tagged(0x80, self.seed))

    def holding(self, layout, **options):
        return der.private_key(self.algorithm, layout, **options)


def blocks(*objects):
    def label(data):
        inner = data[2 + (data[1] & 3 if data[1] > 127 else 0) :]
        return "PRIVATE KEY" if inner[0] == 2 else "PUBLIC KEY" if inner[1] < 128 else "CERTIFICATE"

    return b"".join(pem(label(data), data) for data in objects)


def encodings(*objects):
    return {
        "pem": blocks(*objects),
        "der": b"".join(objects),
        "base64": b"".join(map(base64.encodebytes, objects)),
        "base64 from Windows": "\r\n".join(base64.encodebytes(data).decode() for data in objects).encode(
            "utf-16"
        ),
    }


class OtherTools(CliTest):
    def gives(self, objects, records, flags=""):
        for name, data in encodings(*objects).items():
            with self.subTest(name):
                self.assertEqual(self.succeeds("convert - -o - --format raw", flags, input=data), records)

    def refused(self, objects, saying):
        for name, data in encodings(*objects).items():
            with self.subTest(name):
                self.fails(BAD_INPUT, "inspect -", input=data, saying=saying)

    def test_every_private_layout(self):
        for scheme in der.ML_KEM:
            key = Key(self, scheme=scheme)
            layouts = [
                *(der.tagged(0x80, key.seed), der.octets(key.seed), key.seed),
                *(der.octets(key.secret), der.octets(key.secret, key.public), key.secret),
                der.sequence(der.octets(key.seed), der.octets(key.secret)),
            ]
            forms = itertools.product(layouts, (False, True), (None, key.public))
            objects = [key.holding(layout, attributes=more, public=public) for layout, more, public in forms]
            self.gives(objects, key.secret * len(objects))

    def test_public_keys_certificates_and_chains(self):
        key, other = Key(self), Key(self, 1)
        self.gives([key.info, key.info], key.public * 2)
        self.gives([key.info, key.certificate], key.public)
        for chain in itertools.permutations([key.certificate, MIDDLE_CA, ROOT_CA]):
            self.gives(chain, key.public)
        self.gives([key.certificate, MIDDLE_CA, other.certificate, MIDDLE_CA], key.public + other.public)
        one_line = base64.b64encode(key.info)
        self.assertEqual(self.succeeds("convert - -o - --format raw", input=one_line), key.public)

    def test_a_key_with_its_certificates_in_any_order(self):
        key, other = Key(self), Key(self, 1)
        for objects in itertools.permutations([key.private, key.certificate, MIDDLE_CA]):
            self.gives(objects, key.secret)
        both = [key.info, key.private, other.private, other.certificate]
        self.gives(both, key.secret + other.secret)
        self.gives(both, key.public + other.public, "--kind public-key")
        self.write("file", blocks(*both))
        self.succeeds("encaps --public-key file --ciphertext ct --shared-secret sent")
        received = self.succeeds("decaps --secret-key file --ciphertext ct --shared-secret -")
        self.assertEqual(received, self.read("sent"))

    def test_parts_that_are_given_twice_must_agree(self):
        key, other = Key(self), Key(self, 1)
        for layout in (key.seed, key.secret):
            self.refused([key.holding(layout, public=other.public)], "found another key's")
        self.refused([key.holding(der.octets(key.secret, other.public))], "found another key's")
        self.refused([key.holding(der.octets(key.secret, other.public), public=key.public)], "that differ")
        for public in (other.info, other.certificate):
            self.refused([key.private, public], "the public half of a secret key beside it")
            self.refused([public, key.private], "the public half of a secret key beside it")

    def test_wrong_sizes(self):
        key = Key(self)
        self.refused([key.holding(der.tagged(0x80, key.seed[1:]))], "a seed of 63 bytes")
        self.refused([key.holding(key.secret[1:])], "no known layout")
        self.refused([der.public_key(key.algorithm, key.public[1:])], "a public key of 1183 bytes")
        self.refused([der.public_key(key.algorithm, key.public, 3)], "not whole bytes")
        for data in (key.info[:-1], key.info + b"junk"):
            self.fails(BAD_INPUT, "inspect -", input=data, saying="DER that is truncated or damaged")

    def test_another_algorithm_is_refused_by_name_and_never_passed_over(self):
        key, other = Key(self), Key(self, 1)
        stranger = der.certificate(CURVE_KEY, "stranger", "middle")
        for objects in ([CURVE_KEY], [stranger], [key.certificate, stranger, other.certificate]):
            self.refused(objects, "another algorithm, id-ecPublicKey")
        self.refused([key.private, der.private_key(der.ML_DSA_65, bytes(32))], "ML-DSA-65")
        parameters = pem("X9.42 DH PARAMETERS", der.sequence(bytes(100))) + blocks(key.info)
        self.fails(BAD_INPUT, "inspect -", input=parameters, saying="a block labelled X9.42 DH PARAMETERS")

    def test_der_is_written_for_one_key(self):
        line = "keygen --force --scheme ml-kem-512 --format der --public-key pk --secret-key sk"
        self.succeeds(line, "--seeds -", input=bytes(range(64)))
        for name, sample in (("pk", "public"), ("sk", "seed")):
            self.assertEqual(self.read(name), unpem((SAMPLES / "pkix" / sample).read_bytes()))
            self.assertEqual(json.loads(self.succeeds("inspect --json", name))["format"], "der")
        self.fails(USAGE, line, "--count 2", saying="one key")

    def test_der_keeps_the_seed_where_there_is_one(self):
        seed, expanded = unpem((SAMPLES / "pkix/seed").read_bytes()), (SAMPLES / "der/expanded").read_bytes()
        compact = self.succeeds("convert - -o - --compact", input=seed)
        for data in (seed, compact, (SAMPLES / "pkix/combined").read_bytes()):
            self.assertEqual(self.succeeds("convert - -o - --format der", input=data), seed)
        self.assertEqual(self.succeeds("convert - -o - --format der", input=expanded), expanded)
        self.succeeds("keygen --scheme ml-kem-768 --format der --public-key pk --secret-key sk")
        self.assertEqual(len(self.succeeds("convert sk -o - --compact --format raw")), 64)

    def test_a_block_with_damaged_boundaries_is_never_passed_over(self):
        key = Key(self)
        damages = {
            "long dashes": lambda text: text.replace("-----", "\u2014\u2013"),
            "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
            "quoted": lambda text: re.sub(r"(?m)^(?=.)", "> ", text),
            "commented out": lambda text: re.sub(r"(?m)^(?=.)", "#", text),
            "lower case": lambda text: re.sub(r"(?m)^-.*", lambda line: line[0].lower(), text),
            "no dashes": lambda text: text.replace("-", ""),
            "no boundaries": lambda text: re.sub(r"(?m)^-.*\n", "", text),
            "one line": lambda text: "key: " + text.replace("\n", "\\n") + "\n",
        }
        for data, (name, damage) in itertools.product((key.info, key.private), damages.items()):
            whole = blocks(data).decode()
            for place in range(3):
                text = whole * place + damage(whole) + whole * (2 - place)
                with self.subTest(name, place=place):
                    self.fails(BAD_INPUT, "inspect -", input=text.encode(), saying="line ")
        whole = blocks(key.info)
        for stray in (b"".join(whole.splitlines(True)[2:-1]), key.public.hex().encode() + b"\n"):
            self.fails(BAD_INPUT, "inspect -", input=whole + stray + whole, saying="look like a key")
        container = (SAMPLES / "pem/compact-key").read_text()
        for damage in damages.values():
            self.fails(BAD_INPUT, "inspect -", input=(damage(container) + container).encode(), saying="line ")

    def test_ordinary_text_between_blocks_is_passed_over(self):
        key = Key(self)
        dump = "\n    ".join(split(key.public.hex(":"), 45))
        text = f"Bag Attributes\n-- \nA KEY follows, to the END.\nSHA-256 {bytes(32).hex()}\nek:\n{dump}\n"
        data = (text.encode() + blocks(key.info)) * 2
        self.assertEqual(self.succeeds("convert - -o - --format raw", input=data), key.public * 2)


if __name__ == "__main__":
    main()
