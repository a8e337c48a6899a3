"""convert selects records and joins files."""

import json
import random

from reference import FRAME_HEADER_BYTES, HEADER_BYTES, split
from support import BAD_INPUT, USAGE, WRONG_KEY, CliTest, main
from test_commands import CIPHERTEXT_BYTES, ENCAPS, FORMATS, KEYGEN, SCHEME

BARE = f"{SCHEME} --kind ciphertext"
FRAME_BYTES = FRAME_HEADER_BYTES + 256 * CIPHERTEXT_BYTES


class Selection(CliTest):
    def converts(self, line, warning=None, **options):
        result = self.run_cli("convert --force", line, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(
            result.stderr.decode(), rf"warning: .*does not name its keys.*{warning}" if warning else r"\A\Z"
        )

    def named_keys(self, name):
        return json.loads(self.succeeds("inspect --json", name))["keys"]

    def secrets(self, keys, ciphertexts):
        return self.succeeds(f"decaps --secret-key {keys} --ciphertext {ciphertexts} --shared-secret -")

    def test_seeded_ranges_over_files_of_any_format(self):
        generator = random.Random(4)
        for seed in range(25):
            records, names = [], [f"part{i}" for i in range(generator.randint(1, 3))]
            for name in names:
                data = generator.randbytes(CIPHERTEXT_BYTES * generator.choice([1, 255, 256, 257, 512, 800]))
                self.converts(f"- -o {name} {BARE} --format {generator.choice(FORMATS)}", input=data)
                records += split(data, CIPHERTEXT_BYTES)
            places = {1, len(records), *(generator.randint(1, len(records)) for _ in range(4))}
            places |= {edge for edge in (256, 257, 512, 513) if edge < len(records)}
            ends = split(sorted(generator.sample(sorted(places), generator.randint(1, len(places)))), 2)
            ranges = ",".join("-".join(map(str, pair)) for pair in ends)
            with self.subTest(seed, ranges=ranges):
                piped = self.read(names[0]) if seed % 3 == 0 else b""
                inputs = " ".join(["-" if piped else names[0], *names[1:]])
                self.converts(f"{inputs} -o out {BARE} --records {ranges}", input=piped)
                expected = b"".join(b"".join(records[pair[0] - 1 : pair[-1]]) for pair in ends)
                self.assertTrue(self.succeeds("convert out -o - --format raw") == expected)

    def test_a_job_shared_out_in_whole_frames_keeps_its_names(self):
        self.succeeds(KEYGEN, "--count 769 --compact")
        self.succeeds(ENCAPS)
        for last in ("769", "769-"):
            for i, records in enumerate(["1-100,101-256", "257-768", last]):
                self.converts(f"sk -o sk{i} --records {records} --compact")
                self.converts(f"ct -o ct{i} --records {records} --format {'pem' if i == 0 else 'ctru'}")
            self.assertEqual(b"".join(self.secrets(f"sk{i}", f"ct{i}") for i in range(3)), self.read("sent"))
        for name, flags in (("sk", "--compact"), ("ct", "")):
            self.converts(f"{name}0 {name}1 {name}2 -o {name}-joined {flags}")
            self.assertTrue(self.read(f"{name}-joined") == self.read(name))
        self.converts("sk -o other --records 2-257")
        self.fails(WRONG_KEY, "decaps --secret-key other --ciphertext ct0 --shared-secret s")

    def test_keys_cut_anywhere_are_named_afresh(self):
        self.succeeds(KEYGEN, "--count 600")
        for name, kind in (("pk", "public-key"), ("sk", "secret-key")):
            self.converts(f"{name} -o a --records 1-7")
            self.converts(f"{name} -o b --records 8-300 --format hex")
            self.converts(f"{name} -o c --records 301-")
            self.converts(f"a b c -o joined {SCHEME} --kind {kind}")
            self.assertTrue(self.read("joined") == self.read(name))
        self.converts("pk -o one.pk --records 300")
        self.converts("sk -o one.sk --records 300")
        self.succeeds("encaps --public-key one.pk --ciphertext ct --shared-secret sent")
        self.assertEqual(self.secrets("one.sk", "ct"), self.read("sent"))

    def test_names_that_cannot_be_kept_are_dropped_with_a_warning(self):
        self.succeeds(KEYGEN, "--count 300")
        self.succeeds(ENCAPS)
        self.converts("ct -o bare --records 205", "256 at a time")
        self.converts("sk -o one --records 205")
        self.assertEqual(self.secrets("one", "bare"), split(self.read("sent"), 32)[204])
        for line, warning in {
            "ct --records 1-255": "256 at a time",
            "ct ct": "256 at a time",
            "ct bare": "some of the inputs",
        }.items():
            self.converts(f"{line} -o out", warning)
            self.assertIsNone(self.named_keys("out"))
        self.converts("bare bare -o out")
        self.converts("ct -o out --records 205 --format raw")

    def test_one_key_is_named_through_any_cut(self):
        for name in ("other", "ct"):
            self.succeeds(KEYGEN, "--force")
            self.succeeds(
                f"encaps --public-key pk --count 300 --ciphertext {name} --shared-secret sent --force"
            )
        self.converts("ct - -o out --records 2,299-302", input=self.read("ct"))
        self.assertEqual(self.named_keys("out"), 1)
        sent = split(self.read("sent"), 32)
        self.assertEqual(self.secrets("sk", "out"), b"".join(sent[i] for i in (1, 298, 299, 0, 1)))
        self.converts("ct other -o out", "different keys")

    def test_it_seeks_past_records_but_notices_a_lost_frame(self):
        data = random.Random(5).randbytes(800 * CIPHERTEXT_BYTES)
        whole = self.succeeds("convert - -o -", BARE, input=data)
        damaged = bytearray(whole)
        damaged[1000] ^= 1
        damaged[-1000] ^= 1
        self.write("ct", damaged)
        line = "convert ct --records 600 --format raw -o"
        self.assertEqual(self.succeeds(line, "-"), split(data, CIPHERTEXT_BYTES)[599])
        self.write("ct", whole[:HEADER_BYTES] + whole[HEADER_BYTES + FRAME_BYTES :])
        self.fails(BAD_INPUT, line, "out", saying="frames are missing")
        self.write("ct", whole[: HEADER_BYTES + FRAME_BYTES] + whole[HEADER_BYTES + 2 * FRAME_BYTES :])
        self.fails(BAD_INPUT, "convert ct --records 520 -o out", saying="frames are missing")

    def test_refusals(self):
        self.succeeds(KEYGEN, "--count 256")
        for records in ("0", "3-2", "2,1", "1-5,5", "1,", ",", "-3", "1-,9", "1.5", "1-2-3", "9" * 30):
            self.fails(USAGE, f"convert pk -o out --records={records}", saying="--records")
        for records in ("257", "250-257", "257-", "1,9999"):
            self.fails(BAD_INPUT, "convert pk -o out --records", records, saying="pk holds 256 public keys")
        self.fails(BAD_INPUT, "convert pk sk -o out", saying="sk: expected ctru-768 public keys")
        self.succeeds("keygen --scheme cntr-768 --public-key other --secret-key /dev/null")
        self.fails(BAD_INPUT, "convert pk other -o out", saying="found cntr-768")
        self.fails(USAGE, "convert pk other -o other --force", saying="same file")
        self.fails(USAGE, "convert - - -o out", saying="standard input")


if __name__ == "__main__":
    main()
