"""Secret keys that are stored as their seeds."""

import itertools
import json
import random

import reference
from reference import EACH_RECORD, split, unpem
from support import BAD_INPUT, ROOT, USAGE, WRONG_KEY, CliTest, main
from test_commands import DECAPS, ENCAPS, FORMATS, SCHEME, SCHEMES, SIZES

SAMPLES = ROOT / "tests/records/samples"
KEYGEN = "keygen --force --public-key pk --secret-key sk"


class Compact(CliTest):
    def test_every_scheme_gives_the_keys_of_its_seeds(self):
        for index, (scheme, count) in enumerate(itertools.product(SCHEMES, (1, 3))):
            form = FORMATS[(index + index // 4) % 4]
            with self.subTest(scheme=scheme, format=form, count=count):
                seeds = random.Random(count).randbytes(SIZES[scheme].seed * count)
                self.succeeds(KEYGEN, f"--scheme {scheme} --seeds -", input=seeds)
                public, expanded = self.read("pk"), self.read("sk")
                self.succeeds(ENCAPS, "--force")
                flags = f"--scheme {scheme} --compact"
                self.succeeds(KEYGEN, flags, f"--format {form} --seeds -", input=seeds)
                self.succeeds(DECAPS, flags, "--force")
                self.assertEqual(self.read("received"), self.read("sent"))
                self.assertEqual(self.succeeds("pubkey --secret-key sk --public-key -", flags), public)
                stated = form + "-seed" if form in ("hex", "raw") else form
                convert = f"convert sk -o - --scheme {scheme} --input-format {stated}"
                self.assertEqual(self.succeeds(convert, "--compact --format raw"), seeds)
                self.assertEqual(self.succeeds(convert), expanded)

    def test_fresh_keys_over_many_blocks(self):
        count = 2600
        self.succeeds(KEYGEN, SCHEME, f"--compact --count {count} --threads 1")
        self.succeeds(ENCAPS)
        self.succeeds(DECAPS, "--threads 1")
        self.assertEqual(self.read("received"), self.read("sent"))
        seeds = split(self.succeeds("convert sk -o - --compact --format raw"), 64)
        self.assertEqual(len(set(seeds)), count)
        public_keys = self.succeeds("convert pk -o - --format raw")
        named = reference.frame_fingerprints(split(public_keys, len(public_keys) // count))
        frames = [
            (len(part), b"".join(part), name) for part, name in zip(split(seeds, 256), named, strict=True)
        ]
        self.assertTrue(
            self.read("sk") == reference.chain(reference.header(4, EACH_RECORD, 64, "ctru-768", 2), frames)
        )
        facts, public = (json.loads(self.succeeds("inspect --json", name)) for name in ("sk", "pk"))
        self.assertEqual(facts, public | {"kind": "secret-key", "compact": True, "record_bytes": 64})
        self.succeeds(KEYGEN, SCHEME, f"--compact --count {count}")
        self.fails(WRONG_KEY, DECAPS, "--force", saying="other keys")

    def test_the_pinned_samples_are_still_written_and_read(self):
        for form in ("ctru", "pem"):
            sample = SAMPLES / form / "compact-key"
            expanded = self.succeeds(f"convert -o - --format {form}", sample)
            self.assertEqual(expanded, (SAMPLES / form / "secret-key").read_bytes())
            self.assertEqual(
                self.succeeds(f"convert -o - --compact --format {form}", sample), sample.read_bytes()
            )

    def test_standard_seeds_become_compact_keys_and_back(self):
        seed, combined = ((SAMPLES / "pkix" / name).read_bytes() for name in ("seed", "combined"))
        self.assertEqual(self.succeeds("convert - -o - --compact --format raw", input=seed), bytes(range(64)))
        self.succeeds("convert - -o sk --compact", input=combined)
        for flags, expected in {
            "pkix-seed": seed,
            "pkix --compact": seed,
            "der --compact": unpem(seed),
            "pkix": combined,
        }.items():
            self.assertEqual(self.succeeds("convert sk -o - --format", flags), expected)
        self.fails(USAGE, "convert sk -o out --compact --format pkix-expanded", saying="--compact")

    def test_seeds_that_resemble_text_or_der(self):
        for seed in (b"a\xe9" * 32, "clé".encode("utf-16-le").ljust(64, b"\xe9"), b"0\x3e\2\1\0" + bytes(59)):
            facts = json.loads(self.succeeds("inspect - --json --compact", SCHEME, input=seed))
            self.assertEqual((facts["format"], facts["count"]), ("raw", 1))

    def test_a_missing_flag_is_named(self):
        for form, count in itertools.product(("raw", "hex"), (1, 25, 49)):  # 49 seeds are as long as 2 keys
            self.succeeds(
                KEYGEN, SCHEME, f"--compact --format {form} --seeds -", input=bytes(range(64)) * count
            )
            self.fails(BAD_INPUT, "inspect sk --kind secret-key", SCHEME, saying="add --compact")
            convert = "convert sk -o out --compact --kind secret-key"
            self.fails(BAD_INPUT, convert, SCHEME, saying="--input-format raw-seed")
        self.fails(USAGE, "inspect -", input=bytes(range(64)), saying=["--scheme", "--compact"])

    def test_expanded_keys_are_never_taken_for_seeds(self):
        for scheme, form in itertools.product(
            ("ctru-768", "ml-kem-768", "ntru-hps-2048-509", "x25519-ml-kem-768"), FORMATS
        ):
            self.succeeds(KEYGEN, f"--scheme {scheme} --count {SIZES[scheme].seed} --format {form}")
            convert = f"convert sk -o out --scheme {scheme}"
            self.fails(BAD_INPUT, convert, "--compact", saying="no seed can be recovered")
            if form in ("hex", "raw"):
                self.fails(BAD_INPUT, convert, f"--input-format {form}-seed", saying="seeds")
        self.fails(USAGE, "convert pk -o out --compact --kind public-key", saying="for secret keys")


if __name__ == "__main__":
    main()
