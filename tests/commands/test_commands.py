"""The commands over record files, on good files and on files that do not belong together."""

import base64
import hashlib
import itertools
import json
import os
import random
from collections import namedtuple

from reference import split
from support import BAD_INPUT, INPUT_OUTPUT, UNAVAILABLE, USAGE, WRONG_KEY, CliTest, main

FORMATS = ["ctru", "pem", "hex", "raw"]
HYBRIDS = ["x-wing", "x25519-ml-kem-768"]
SCHEMES = [
    *["ctru-prime-653", "ctru-prime-761", "ctru-prime-1277", "ctru-768", "cntr-768"],
    *["ml-kem-512", "ml-kem-768", "ml-kem-1024", "ntru-hps-2048-509", "ntru-hps-2048-677"],
    *HYBRIDS,
]
Sizes = namedtuple("Sizes", "seed secret")
SIZES = dict.fromkeys(SCHEMES, Sizes(64, 32)) | {"x-wing": Sizes(32, 32), "x25519-ml-kem-768": Sizes(96, 64)}
SCHEME = "--scheme ctru-768"  # its keys are quick to make
PUBLIC_KEY_BYTES, SECRET_KEY_BYTES, CIPHERTEXT_BYTES = 1152, 1568, 960
KEYGEN = f"keygen {SCHEME} --public-key pk --secret-key sk"
ENCAPS = "encaps --public-key pk --ciphertext ct --shared-secret sent"
DECAPS = "decaps --secret-key sk --ciphertext ct --shared-secret received"


class RoundTrips(CliTest):
    def round_trip(self, keys, count, flags, size=32):
        self.succeeds(f"keygen --force --public-key pk --secret-key sk --count {keys}", flags)
        self.succeeds(ENCAPS, f"--force --count {count}", flags)
        self.succeeds(DECAPS, "--force", flags)
        sent = self.read("sent")
        self.assertEqual(sent, self.read("received"))
        if "hex" in flags:
            self.assertRegex(sent, rb"\A([0-9a-f]{%d}\n)+\Z" % (2 * size))
            sent = bytes.fromhex(sent.decode())
        self.assertEqual(len(sent), size * count)
        self.assertEqual(len(set(split(sent, size))), count, "randomness was used twice")

    def test_defaults_are_one_record_of_the_default_scheme(self):
        for line in ("keygen --public-key pk --secret-key sk", ENCAPS, DECAPS):
            result = self.run_cli(line)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, b"", b""))
        self.assertEqual(self.read("sent"), self.read("received"))
        facts = json.loads(self.succeeds("inspect ct --json"))
        self.assertEqual((facts["format"], facts["scheme"], facts["count"]), ("ctru", "ctru-prime-761", 1))

    def test_every_scheme_in_every_format(self):
        for index, (scheme, form) in enumerate(itertools.product(SCHEMES, FORMATS)):
            with self.subTest(scheme=scheme, format=form):
                self.round_trip(
                    3 if index % 3 else 1, 3, f"--scheme {scheme} --format {form}", SIZES[scheme].secret
                )

    def test_counts_around_frames_and_blocks(self):
        # One thread makes the blocks after the first 1024 records long.
        for count, form in zip([255, 256, 257, 512, 2304, 2305], itertools.cycle(FORMATS)):
            for keys in (1, count):
                with self.subTest(count=count, keys=keys):
                    self.round_trip(keys, count, f"{SCHEME} --format {form} --threads 1")

    def test_a_job_that_reuses_its_buffers(self):
        self.round_trip(1, 6500, f"{SCHEME} --threads 1")

    def test_keys_pair_with_records_in_order(self):
        self.succeeds(KEYGEN, "--count 3 --format hex")
        self.succeeds(ENCAPS, SCHEME, "--format hex")
        for key, ciphertext, secret in zip(
            *(self.read(n).splitlines() for n in ("sk", "ct", "sent")), strict=True
        ):
            self.write("one", key)
            line = f"decaps {SCHEME} --format hex --secret-key one --ciphertext - --shared-secret -"
            self.assertEqual(self.succeeds(line, input=ciphertext), secret + b"\n")

    def test_a_tampered_bare_ciphertext_is_rejected_invisibly(self):
        self.succeeds(KEYGEN)
        self.succeeds(ENCAPS, "--format raw")
        self.write("ct", b"\xff\xfe" + self.read("ct")[2:])  # nor is this a byte-order mark
        result = self.run_cli(DECAPS, SCHEME)
        self.assertEqual((result.returncode, result.stderr, len(self.read("received"))), (0, b"", 32))
        self.assertNotEqual(self.read("sent"), self.read("received"))


class Seeds(CliTest):
    def test_runs_are_fresh_without_seeds(self):
        line = "keygen --format raw --public-key - --secret-key /dev/null"
        self.assertNotEqual(self.succeeds(line), self.succeeds(line))

    def test_each_record_depends_on_its_seed_alone(self):
        seeds = random.Random(1).randbytes(64 * 300)
        line = f"keygen {SCHEME} --format raw --seeds - --public-key - --secret-key /dev/null"
        keys = self.succeeds(line, input=seeds)
        self.assertEqual(len(keys), 300 * PUBLIC_KEY_BYTES)
        self.assertEqual(keys, self.succeeds(line, "--backend portable --threads 3 --count 300", input=seeds))
        self.assertEqual(keys[-PUBLIC_KEY_BYTES:], self.succeeds(line, input=seeds[-64:]))

    def test_seeds_in_text_are_hex_or_refused(self):
        seeds = random.Random(2).randbytes(64)
        self.succeeds(KEYGEN)
        for line in (
            "keygen --seeds - --public-key - --secret-key /dev/null",
            "encaps --seeds - --public-key pk --ciphertext - --shared-secret /dev/null",
        ):
            expected = self.succeeds(line, input=seeds)
            for text in (seeds.hex().encode(), (seeds.hex(" ").upper() + "\r\n").encode("utf-16")):
                self.assertEqual(self.succeeds(line, input=text), expected)
            self.fails(BAD_INPUT, line, input=base64.b64encode(seeds + seeds[:32]), saying="expected hex")
            self.fails(BAD_INPUT, line, input=self.read("sk"), saying="expected seeds, found secret keys")
        line = "keygen --format raw --compact --seeds - --public-key /dev/null --secret-key -"
        self.assertEqual(self.succeeds(line, "--input-format raw", input=b"a" * 128), b"a" * 128)

    def test_seeds_must_be_whole_and_as_many_as_the_records(self):
        self.write("seeds", bytes(128))
        self.fails(
            BAD_INPUT, KEYGEN, "--seeds seeds --count 3", saying=["seeds holds 2 seeds", "--count is 3"]
        )
        self.fails(
            BAD_INPUT, KEYGEN, "--seeds -", input=bytes(65), saying=["record 2", "expected 64", "found 1"]
        )
        self.fails(BAD_INPUT, KEYGEN, "--seeds -", input=b"", saying="empty")
        self.succeeds(KEYGEN, "--count 3")
        self.fails(BAD_INPUT, ENCAPS, "--seeds seeds", saying=["3 public keys", "4 seeds"])

    def test_help_says_they_are_for_tests(self):
        for command in ("keygen", "encaps"):
            self.assertRegex(self.succeeds(command, "--help"), rb"--seeds FILE\s+For tests only")


class EngineFlags(CliTest):
    def test_commands_that_read_keys_take_a_back_end_and_threads(self):
        self.succeeds(KEYGEN, "--compact --count 3")
        for line in ("pubkey --secret-key sk --public-key -", "convert sk -o -", "inspect sk"):
            self.assertEqual(self.succeeds(line, "--backend portable --threads 1"), self.succeeds(line))
            self.fails(USAGE, line, "--backend abacus", saying="abacus")
            self.fails(USAGE, line, "--threads 0", saying="--threads")
            self.fails(UNAVAILABLE, line, "--backend gpu", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})


class Mismatches(CliTest):
    def test_the_wrong_key_in_any_format(self):
        for keys, count in ((1, 1), (1, 300), (300, 300)):
            self.succeeds(KEYGEN, f"--force --count {keys}")
            self.succeeds(ENCAPS, f"--force --count {count}")
            for form in FORMATS:
                with self.subTest(keys=keys, count=count, format=form):
                    self.succeeds(f"convert sk -o right --force --format {form}")
                    line = f"decaps {SCHEME} --ciphertext ct --shared-secret - --secret-key"
                    self.assertEqual(self.succeeds(line, "right"), self.read("sent"))
                    other = f"--count {keys} --format {form} --public-key /dev/null --secret-key other"
                    self.succeeds("keygen --force", SCHEME, other)
                    self.fails(
                        WRONG_KEY,
                        line,
                        "other",
                        saying=["ct: record", "wrong key", "were made for", "in other"],
                    )

    def test_two_keys_out_of_order_among_many(self):
        self.succeeds(KEYGEN, "--count 300 --format hex")
        self.succeeds(ENCAPS, SCHEME, "--format pem")
        keys = self.read("sk").splitlines(keepends=True)
        keys[280], keys[290] = keys[290], keys[280]
        self.write("sk", b"".join(keys))
        self.fails(WRONG_KEY, DECAPS, SCHEME, saying="records 257 to 300")
        self.write("sk", keys[0])
        self.fails(WRONG_KEY, DECAPS, SCHEME, saying=["a key each, and there is one", "ctrugpu inspect"])

    def test_counts_that_do_not_pair(self):
        self.succeeds(KEYGEN, "--count 257 --format raw")
        for count in (1, 256, 258):
            self.fails(
                BAD_INPUT, ENCAPS, SCHEME, f"--count {count}", saying=["pk holds", f"--count is {count}"]
            )
        self.succeeds(ENCAPS, SCHEME)
        keys = self.read("sk")
        for count in (2, 256, 258):
            self.write("sk", (keys * 2)[: count * SECRET_KEY_BYTES])
            self.fails(BAD_INPUT, DECAPS, SCHEME, saying=[f"sk holds {count} secret keys", "ct holds"])

    def test_the_wrong_kind_or_scheme(self):
        self.succeeds(KEYGEN)
        self.succeeds(ENCAPS)
        outputs = "--ciphertext c --shared-secret s"
        self.fails(
            BAD_INPUT, "encaps --public-key sk", outputs, saying="sk: expected public keys, found secret"
        )
        self.fails(BAD_INPUT, "pubkey --secret-key ct --public-key p", saying="found ciphertexts")
        self.fails(
            BAD_INPUT, DECAPS, "--scheme cntr-768", saying="expected the scheme cntr-768, found ctru-768"
        )
        self.succeeds("keygen --force --scheme cntr-768 --public-key pk --secret-key sk")  # of the same sizes
        self.fails(BAD_INPUT, DECAPS, saying="ct: expected the scheme cntr-768, as in sk, found ctru-768")

    def test_an_invalid_key_is_named_by_its_record(self):
        self.succeeds(KEYGEN, "--count 300 --format raw")
        self.succeeds("encaps --public-key pk --ciphertext ct --shared-secret /dev/null", SCHEME)
        for name, size in (("pk", PUBLIC_KEY_BYTES), ("sk", SECRET_KEY_BYTES)):
            keys = split(self.read(name), size)
            keys[269] = b"\xff" * size
            self.write(name, b"".join(keys))
        for line in (
            ENCAPS + " --force",
            DECAPS,
            "pubkey --secret-key sk --public-key p",
            "convert pk -o p --kind public-key",
            "inspect sk --kind secret-key",
        ):
            self.fails(BAD_INPUT, line, SCHEME, saying="k: record 270: expected a valid ctru-768")

    def test_a_point_of_low_order_is_named_in_a_later_block(self):
        count, bad = 1400, 1399
        for scheme in HYBRIDS:
            flags = f"--scheme {scheme} --format raw --force --threads 1"
            self.succeeds("keygen --compact --public-key pk --secret-key sk", flags)
            self.succeeds(ENCAPS, flags, f"--count {count}")
            ciphertexts = bytearray(self.read("ct"))
            ciphertexts[1120 * bad - 32 : 1120 * bad] = bytes(32)
            self.write("ct", ciphertexts)
            self.fails(BAD_INPUT, DECAPS, "--compact", flags, saying=[f"ct: record {bad}:", "low order"])

    def test_a_blank_key_is_refused(self):
        for scheme, fill in itertools.product(SCHEMES, (b"\x00", b"\xff")):
            flags = f"--scheme {scheme}"
            self.succeeds("keygen --public-key pk --secret-key sk --format raw --force", flags)
            self.succeeds(ENCAPS, flags, "--format raw --force")
            for name in ("pk", "sk"):
                self.write(name, fill * len(self.read(name)))
            lines = [ENCAPS + " --force", "inspect pk --kind public-key"]
            if scheme != "x-wing":  # whose secret key is a seed, which may have any value
                lines += [DECAPS, "pubkey --secret-key sk --public-key p"]
            for line in lines:
                self.fails(BAD_INPUT, line, flags, saying=f"k: record 1: expected a valid {scheme}")

    def test_a_secret_key_with_a_changed_coefficient(self):
        for scheme, count in itertools.product((each for each in SCHEMES if each != "x-wing"), (1, 3)):
            flags = f"--scheme {scheme} --format raw --force"
            seeds = random.Random(count).randbytes(SIZES[scheme].seed * count)
            self.succeeds("keygen --seeds - --public-key pk --secret-key sk", flags, input=seeds)
            self.succeeds(ENCAPS, flags)
            keys = bytearray(self.read("sk"))
            last = len(keys) - len(keys) // count + 3  # the constant term of f has its own range
            # Exchanging two of the packed units that open a key leaves every coefficient in range.
            size = 3 if "ml-kem" in scheme else 1
            units = split(keys[last : last + 30], size)
            other = next(i for i, unit in enumerate(units) if unit != units[0])
            units[0], units[other] = units[other], units[0]
            keys[last : last + 30] = b"".join(units)
            self.write("sk", keys)
            saying = [f"sk: record {count}: damaged", "does not fit its public half"]
            with self.subTest(scheme=scheme, count=count):
                for line in (
                    DECAPS,
                    "pubkey --secret-key sk --public-key p",
                    "convert sk -o c --kind secret-key",
                ):
                    self.fails(BAD_INPUT, line, f"--scheme {scheme}", saying=saying)


class Flags(CliTest):
    def test_usage_errors(self):
        line = "keygen --public-key pk --secret-key sk"
        for flags, saying in {
            "--count 0": "expected 1 to",
            "--count -1": "--count",
            "--count 1e3": "whole number",
            "--count 1000000000001": "expected 1 to 1000000000000",
            "--threads 0": "--threads",
            "--threads 4294967297": "--threads",
            "--streams 65": "--streams",
            "--device x": "index",
            "--format xml": "choose from ctru, pem, hex, raw",
            "--backend quantum": "unknown back end",
            "--scheme ctru-prime-671": "did you mean ctru-prime-",
            "--scheme kyber768": "secrets differ",
            "--format pkix": "for ML-KEM",
        }.items():
            self.fails(USAGE, line, flags, saying=saying)
        self.fails(USAGE, "keygen --public-key pk", saying="--secret-key")
        self.fails(USAGE, "decaps --secret-key - --ciphertext - --shared-secret s", saying="standard input")

    def test_names_ignore_case(self):
        self.succeeds("keygen --scheme CNTR-768 --format PEM --backend CPU --public-key pk --secret-key sk")
        self.assertRegex(self.succeeds("inspect pk"), rb"format: +pem\n.*\nscheme: +cntr-768\n")

    def test_bare_records_need_a_scheme(self):
        for form in ("hex", "raw"):
            self.succeeds(KEYGEN, f"--force --format {form}")
            self.fails(USAGE, ENCAPS, saying=["pk: ", form, "--scheme"])
            self.fails(USAGE, "inspect pk", SCHEME, saying="--kind")

    def test_bare_ciphertexts_take_the_scheme_of_their_key(self):
        self.succeeds(KEYGEN)
        for form in ("hex", "raw"):
            self.succeeds(ENCAPS, f"--force --format {form}")
            self.succeeds(DECAPS, f"--force --format {form}")
            self.assertEqual(self.read("received"), self.read("sent"))

    def test_a_back_end_that_was_asked_for_never_falls_back(self):
        self.fails(UNAVAILABLE, KEYGEN, "--backend gpu --device 9999", saying="unavailable")

    def test_unreadable_inputs(self):
        self.fails(INPUT_OUTPUT, ENCAPS, saying="pk: cannot open: No such file")
        self.fails(INPUT_OUTPUT, "keygen --seeds . --public-key pk --secret-key sk", saying="directory")
        self.fails(BAD_INPUT, "inspect .", saying="empty folder")
        self.fails(BAD_INPUT, "inspect /dev/null", saying="empty")
        self.fails(BAD_INPUT, "inspect -", input=b"Dear reader,\n", saying="standard input: line 1")


class Tools(CliTest):
    def test_pubkey_gives_what_keygen_wrote(self):
        for scheme, form in zip(SCHEMES, itertools.cycle(FORMATS)):
            flags = f"--scheme {scheme} --format {form}"
            self.succeeds("keygen --force --count 2 --public-key pk --secret-key sk", flags)
            self.assertEqual(self.succeeds("pubkey --secret-key sk --public-key -", flags), self.read("pk"))

    def test_keys_survive_any_chain_of_conversions(self):
        generator = random.Random(2)
        self.succeeds(KEYGEN, "--count 300")
        for name, kind in (("pk", "public-key"), ("sk", "secret-key")):
            data = self.read(name)
            for form in [*generator.sample(FORMATS, 4), *generator.sample(FORMATS, 4), "ctru"]:
                data = self.succeeds(f"convert - -o - {SCHEME} --kind {kind} --format {form}", input=data)
            self.assertEqual(data, self.read(name))

    def test_ciphertexts_name_their_key_until_they_are_made_bare(self):
        self.succeeds(KEYGEN)
        self.succeeds(ENCAPS, "--count 2")
        text = self.succeeds("convert ct -o - --format pem")
        self.assertEqual(self.succeeds("convert - -o -", input=text), self.read("ct"))
        bare = self.succeeds("convert ct -o - --format raw")
        self.assertEqual(len(bare), 2 * CIPHERTEXT_BYTES)
        self.succeeds("convert - -o ct --force --kind ciphertext", SCHEME, input=bare)
        facts = json.loads(self.succeeds("inspect ct --json"))
        self.assertEqual((facts["keys"], facts["fingerprint"]), (None, None))
        self.succeeds(DECAPS)
        self.assertEqual(self.read("sent"), self.read("received"))

    def test_inspect_shows_these_facts_and_no_secret(self):
        self.succeeds(KEYGEN)
        self.succeeds(ENCAPS, "--count 300")
        named = hashlib.shake_128(self.succeeds("convert pk -o - --format raw")).hexdigest(16)
        for name, kind, count, size in (
            ("pk", "public-key", 1, PUBLIC_KEY_BYTES),
            ("sk", "secret-key", 1, SECRET_KEY_BYTES),
            ("ct", "ciphertext", 300, CIPHERTEXT_BYTES),
        ):
            facts = {"format": "ctru", "kind": kind, "scheme": "ctru-768", "count": count}
            facts |= {"record_bytes": size, "keys": 1, "fingerprint": named}
            self.assertEqual(json.loads(self.succeeds("inspect --json", name)), facts)
            words = [word for field, value in facts.items() for word in (f"{field}:", str(value))]
            self.assertEqual(self.succeeds("inspect", name).decode().split(), words)


if __name__ == "__main__":
    main()
