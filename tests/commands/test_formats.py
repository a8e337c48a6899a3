"""The formats: against their specification, pinned samples, damage, and text as people save it."""

import hashlib
import itertools
import json
import random
import re

import reference
from reference import CIPHERTEXT, EACH_RECORD, FRAME_HEADER_BYTES, HEADER_BYTES, NO_KEY, ONE_KEY, split
from support import BAD_INPUT, INPUT_OUTPUT, ROOT, USAGE, CliTest, main

SAMPLES = ROOT / "tests/records/samples"
SCHEME = "ctru-768"
CIPHERTEXT_BYTES = 960
FRAME_BYTES = FRAME_HEADER_BYTES + 256 * CIPHERTEXT_BYTES
SAMPLE_FLAGS = "--scheme ctru-prime-761"
TO_RAW = f"convert - -o - --format raw {SAMPLE_FLAGS} --kind secret-key"


class Specification(CliTest):
    def test_files_are_byte_for_byte_what_the_documentation_says(self):
        self.assertEqual(reference.crc32c(b"123456789").hex(), "839206e3")
        self.succeeds(f"keygen --scheme {SCHEME} --count 258 --public-key pk --secret-key sk")
        self.succeeds("encaps --public-key pk --ciphertext ct --shared-secret /dev/null")
        raw = {name: self.succeeds("convert -o - --format raw", name) for name in ("pk", "sk", "ct")}
        records = {name: split(data, len(data) // 258) for name, data in raw.items()}
        named = reference.frame_fingerprints(records["pk"])
        for kind, (name, label) in enumerate(
            {"pk": "PUBLIC KEY", "sk": "SECRET KEY", "ct": "CIPHERTEXT"}.items(), 1
        ):
            expected = reference.container(kind, EACH_RECORD, SCHEME, records[name], named)
            self.assertTrue(self.read(name) == expected)
            text = self.succeeds("convert -o - --format pem", name)
            self.assertTrue(text == reference.pem(f"CTRUGPU {label}", expected))
            lines = self.succeeds("convert -o - --format hex", name).decode()
            self.assertTrue(lines == "".join(record.hex() + "\n" for record in records[name]))
            facts = json.loads(self.succeeds("inspect --json", name))
            self.assertEqual(facts["fingerprint"], hashlib.shake_128(b"".join(named)).hexdigest(16))
            self.assertEqual(facts["keys"], 258)

    def test_the_pinned_samples_are_still_written_and_read(self):
        stream = hashlib.shake_128(b"ctru-prime-761").digest(96)  # the scheme's first known answer
        self.write("keygen-seed", stream[:64])
        self.write("encaps-seed", stream[64:])
        for form in ("ctru", "pem", "hex", "raw"):
            flags = f"{SAMPLE_FLAGS} --format {form} --force"
            self.succeeds("keygen --seeds keygen-seed --public-key public-key --secret-key secret-key", flags)
            line = (
                "encaps --seeds encaps-seed --public-key public-key --ciphertext ciphertext --shared-secret s"
            )
            self.succeeds(line, flags)
            for name in ("public-key", "secret-key", "ciphertext"):
                self.assertEqual(self.read(name), (SAMPLES / form / name).read_bytes(), f"{form} {name}")
            inputs = [
                "--secret-key",
                SAMPLES / form / "secret-key",
                "--ciphertext",
                SAMPLES / form / "ciphertext",
            ]
            secret = self.succeeds("decaps --shared-secret -", SAMPLE_FLAGS, *inputs)
            self.assertEqual(secret.hex(), "45b41c169ed83944b9462467d0132b4120120aee0fae59c5124ef1fcc3e54eaf")


class Damage(CliTest):
    def refused(self, data, saying, flags=""):
        self.write("file", data)
        return self.fails(BAD_INPUT, "convert file -o out", flags, saying=saying)

    def ciphertexts(self, count, seed):
        data = random.Random(seed).randbytes(count * CIPHERTEXT_BYTES)
        return self.succeeds(f"convert - -o - --scheme {SCHEME} --kind ciphertext", input=data)

    def test_truncation_names_the_record(self):
        data = self.ciphertexts(300, 1)
        self.refused(data[:7], "file: truncated: expected a header of 48 bytes, found 7")
        self.refused(data[:HEADER_BYTES], "after the header: truncated")
        self.refused(data[: HEADER_BYTES + FRAME_BYTES], "after record 256: truncated")
        self.refused(data[:-FRAME_HEADER_BYTES], "after record 300: truncated")
        self.refused(data[: -FRAME_HEADER_BYTES - 60], "record 300: truncated: expected 960 bytes, found 900")

    def test_a_flipped_bit_names_the_frame(self):
        data = bytearray(self.ciphertexts(300, 1))
        data[-100] ^= 1
        self.refused(data, "file: records 257 to 300: damaged")

    def test_frames_cannot_be_moved_dropped_repeated_or_borrowed(self):
        data = self.ciphertexts(768, 1)
        start, (a, b, c, end) = data[:HEADER_BYTES], split(data[HEADER_BYTES:], FRAME_BYTES)
        borrowed = split(self.ciphertexts(768, 2)[HEADER_BYTES:], FRAME_BYTES)[0]
        for frames in ([b, a, c], [a, c], [a, b], [a, b, b, c], [borrowed, b, c]):
            self.refused(b"".join([start, *frames, end]), "damaged")
        self.refused(data + data, "after record 768: expected the end of the file")

    def test_claims_with_good_checksums_are_still_checked(self):
        record = (1, bytes(CIPHERTEXT_BYTES), bytes(16))
        good = reference.header(CIPHERTEXT, NO_KEY, CIPHERTEXT_BYTES, SCHEME)
        self.succeeds("inspect -", input=reference.chain(good, [record]))
        for saying, fields in {
            "expected container version 1, found 2": (CIPHERTEXT, NO_KEY, CIPHERTEXT_BYTES, SCHEME, 2),
            "claims 4294967295": (CIPHERTEXT, NO_KEY, 2**32 - 1, SCHEME),
            "found 'new?[2J'": (CIPHERTEXT, NO_KEY, CIPHERTEXT_BYTES, "new\x1b[2J"),
            "found kind 4": (4, NO_KEY, 32, SCHEME),
            "key naming 3": (CIPHERTEXT, 3, CIPHERTEXT_BYTES, SCHEME),
        }.items():
            self.refused(reference.chain(reference.header(*fields), [record]), saying)
        self.refused(reference.chain(good, [(2**32 - 1, *record[1:])]), "1 to 256 records, found 4294967295")
        self.refused(reference.chain(good, []), "found 0")
        self.refused(reference.chain(good, [record, record]), "after record 1: expected the end mark")
        one_key = reference.header(CIPHERTEXT, ONE_KEY, CIPHERTEXT_BYTES, SCHEME)
        full = (256, bytes(256 * CIPHERTEXT_BYTES), b"another key's 16")
        self.refused(
            reference.chain(one_key, [full, record]), "record 257: damaged: expected the fingerprint"
        )
        key = (SAMPLES / "raw/public-key").read_bytes()
        self.refused(reference.container(1, EACH_RECORD, "ctru-prime-761", [key], [bytes(16)]), "fingerprint")

    def test_a_container_that_went_through_a_text_tool_is_not_taken_for_raw(self):
        data = (SAMPLES / "ctru/ciphertext").read_bytes()
        for changed in (
            b"\x09" + data[1:],
            data.replace(b"\r\n", b"\n"),
            data.replace(b"\n", b"\r\n"),
            data.decode("latin-1").encode(),
            data.decode("cp437").encode("utf-16"),
        ):
            self.refused(changed, "--format pem", f"{SAMPLE_FLAGS} --kind ciphertext")

    def test_broken_text_is_refused_without_showing_the_key(self):
        pem, digits = ((SAMPLES / form / "secret-key").read_bytes() for form in ("pem", "hex"))
        lines = pem.splitlines(keepends=True)
        for data, saying in [
            (b"".join(lines[:-1]), "truncated: expected -----END CTRUGPU SECRET KEY-----"),
            (b"".join(lines[:5] + lines[6:]), "truncated"),
            (b"".join([*lines[:5], lines[6], lines[5], *lines[7:]]), "record 1: damaged"),
            (b"".join([*lines[:5], b"*" + lines[5][1:], *lines[6:]]), "line 6: damaged: expected base64"),
            (pem.replace(b"\n", b" "), "on a line of its own"),
            (pem.replace(b"SECRET", b"PUBLIC"), "expected the label CTRUGPU SECRET KEY"),
            (pem.replace(b"CTRUGPU SECRET KEY", b"CERTIFICATE"), "DER that is damaged"),
            (pem + pem, "expected the end of the file"),
            (pem.decode().encode("utf-16")[:-1], "middle of a character"),
            (digits + b"\r\n\r\n" + digits[:50] + b"g" + digits[51:], "line 4: expected hex digits"),
            (digits + digits[1:] + digits, "line 2: record 2: expected 3142 hex digits"),
            (digits[:-3], "found 3140"),
            (b"00" + digits, "found 3144"),
            (b"\n# nothing\n", "at least one record"),
            ((SAMPLES / "raw/secret-key").read_bytes()[:-1], "record 1: expected 1571 bytes"),
        ]:
            with self.subTest(saying):
                message = self.refused(data, saying, f"{SAMPLE_FLAGS} --kind secret-key")
                self.assertNotRegex(message, r"[A-Za-z0-9+/]{16}")

    def test_an_endless_line_is_refused_at_the_limit(self):
        for start in (b"", b"-----BEGIN CTRUGPU SECRET KEY-----\n"):
            self.fails(BAD_INPUT, TO_RAW, input=start + b"a" * 1_000_000, saying="at most 65535 characters")


def rewrapped(text, width):
    lines = text.splitlines()
    if text.startswith("-"):
        return "\n".join([lines[0], *split("".join(lines[1:-1]), width), lines[-1], ""])
    return "".join(piece + "\n" for line in lines for piece in split(line, width))


HABITS = {
    "wrapped": lambda text: rewrapped(text, 75),
    "indented": lambda text: re.sub(r"(?m)^", " \t ", text),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no-break spaces": lambda text: text.replace("\n", "\u00a0\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "comment": lambda text: "# clé de test\n" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line ending": str.rstrip,
}
ENCODINGS = [("", "utf-8"), *(("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be"))]


class TextAsPeopleSaveIt(CliTest):
    key = (SAMPLES / "raw/secret-key").read_bytes()
    pem = (SAMPLES / "pem/secret-key").read_text()
    digits = (SAMPLES / "hex/secret-key").read_text()

    def reads(self, text, count, encoding=("", "utf-8")):
        self.assertEqual(
            self.succeeds(TO_RAW, input=(encoding[0] + text).encode(encoding[1])), self.key * count
        )

    def test_each_habit_and_encoding_alone(self):
        for text, count in ((self.pem, 1), (self.digits * 2, 2)):
            for name, habit in HABITS.items():
                with self.subTest(name):
                    self.reads(habit(text), count)
            for encoding in ENCODINGS:
                with self.subTest(encoding):
                    self.reads(text, count, encoding)

    def test_seeded_mixtures_of_habits(self):
        generator = random.Random(3)
        for seed, (text, count) in zip(range(40), itertools.cycle([(self.pem, 1), (self.digits * 30, 30)])):
            text = rewrapped(text, generator.randrange(1, 257))
            for name, habit in HABITS.items():
                text = habit(text) if name != "wrapped" and generator.random() < 0.4 else text
            with self.subTest(seed):
                self.reads(text, count, generator.choice(ENCODINGS))

    def test_utf16_needs_its_byte_order_mark(self):
        # Without its line ending, the hex is exactly as long as four raw keys.
        for text, name in itertools.product((self.pem, self.digits.strip()), ("utf-16-le", "utf-16-be")):
            self.fails(BAD_INPUT, TO_RAW, input=text.encode(name), saying=["line 1", "byte-order mark"])

    def test_utf16_characters_that_are_split_between_reads_or_broken(self):
        for padding in ("", " "):
            self.reads(f"#{padding}" + "\U0001f511" * 2000 + "\n" + self.digits * 12, 12, ENCODINGS[2])
        data = ("# \ud83d\n" + self.digits + "# \ud83d").encode("utf-16", "surrogatepass")
        self.assertEqual(self.succeeds(TO_RAW, input=data), self.key)

    def test_text_around_a_pem_block(self):
        for encoding in ENCODINGS:
            self.reads(f"c0ffee\nSubject: 鍵\n-- \n{self.pem}Regards\n", 1, encoding)

    def test_control_characters_around_a_pem_block(self):
        for text in (self.pem + "\0", "\x1b[32mdone\x1b[0m\n" + self.pem):
            self.reads(text.ljust(2 * len(self.key), "\0"), 1)  # as long as two raw keys

    def test_a_long_comment_in_any_script(self):
        for text, encoding in itertools.product((self.pem, self.digits), [*ENCODINGS, ("", "gbk")]):
            self.reads("# " + "这是密钥" * 1000 + "\n" + text, 1, encoding)
            self.reads("密钥" * 2000 + "\n" + self.pem, 1, encoding)

    def test_a_pem_block_below_what_looks_like_an_age_key(self):
        recipient = (ROOT / "tests/age/samples/ctru-768.recipient").read_text()
        for above in ("age1 is the name of the host\n", recipient):
            self.reads(above + self.pem, 1)

    def test_hex_as_other_tools_print_it(self):
        self.reads(self.digits.upper(), 1)
        self.reads("0x" + self.digits, 1)
        self.reads("\n".join(split((self.key * 3).hex(), 60)), 3)  # xxd -p
        self.reads("\n".join(split((self.key * 2).hex(" "), 48)), 2)  # od -An -tx1
        self.reads("\n".join(split(self.key.hex(":"), 45)), 1)  # openssl -text
        self.reads(("\ufeff" + self.digits) * 2, 2)  # two files joined
        self.reads(rewrapped(("0x" + self.digits) * 2, 64), 2)  # fold
        self.reads(rewrapped(self.key.hex(":"), 80), 1)

    def test_no_break_spaces_between_digits_do_not_make_hex_raw(self):
        text = self.key.hex(" ").replace(" ", "\u00a0") + "\r\n"  # as long as four raw keys
        self.fails(BAD_INPUT, TO_RAW, input=text.encode(), saying="line 1: expected hex digits")

    def test_hex_rows_that_were_cut_short_are_never_joined(self):
        for flags, rows, line in [
            ("--kind ciphertext", [1920, 1000, 920], 2),
            ("--kind ciphertext", [1000, 920, 1920], 1),
            ("--kind ciphertext", [960, 960], 1),
            ("--kind ciphertext", [1920, 1720, 200], 2),
            ("--kind ciphertext", [1920] + [64] * 30, 2),
            ("--kind ciphertext", [64] * 10 + [32, 32] + [64] * 19, 11),
            ("--input-format hex-seed", [128, 64, 64], 2),
            ("--input-format hex-seed", [100, 28, 128], 3),
            ("--input-format hex-seed", [50, 78], 2),
            ("--input-format hex-seed", [128] + [126] * 64, 2),  # each lost a leading zero byte
            ("--input-format hex-seed", [127] + [128, 127] * 127, 2),
        ]:
            data = "".join(self.digits[:width] + "\n" for width in rows).encode()
            with self.subTest(rows):
                saying = [f"line {line}: ", "cut short"]
                self.fails(BAD_INPUT, f"inspect - --scheme {SCHEME}", flags, input=data, saying=saying)


class SecretKeysUnderForce(CliTest):
    def test_a_secret_key_is_recognised_in_every_form_that_is_read(self):
        line = "convert --force -o old"
        for name in [
            *(f"records/samples/{form}/compact-key" for form in ("ctru", "pem")),
            *(f"records/samples/der/{form}" for form in ("expanded", "encrypted-scrypt")),
            *(f"fuzz/corpus/{form}" for form in ("base64-seed", "der-key-and-chain", "pkix-chain-and-key")),
            "age/corpus/keys/identity-utf16",
        ]:
            with self.subTest(name):
                self.write("old", (ROOT / "tests" / name).read_bytes())
                self.fails(INPUT_OUTPUT, line, SAMPLES / "ctru/public-key", saying="holds a secret key")
        for name in ("ctru/ciphertext", "pem/ciphertext", "pkix/public", "der/public", "README.md"):
            self.write("old", (SAMPLES / name).read_bytes())
            self.succeeds(line, SAMPLES / "ctru/public-key")


class StatedFormat(CliTest):
    def test_raw_ciphertexts_may_hold_any_bytes(self):
        self.succeeds(f"keygen --scheme {SCHEME} --public-key pk --secret-key sk")
        decaps = "decaps --secret-key sk --ciphertext - --shared-secret -"
        convert = f"convert - -o - --scheme {SCHEME} --kind ciphertext --input-format raw"
        starts = [
            (SAMPLES / name).read_bytes() for name in ("ctru/ciphertext", "pem/ciphertext", "der/public")
        ]
        for start in [*starts, b"age-encryption.org/v1\n-> scrypt ", b"a" * CIPHERTEXT_BYTES]:
            raw = start[:CIPHERTEXT_BYTES].ljust(CIPHERTEXT_BYTES, b"\1")
            self.fails(BAD_INPUT, decaps, input=raw)
            container = self.succeeds(convert, input=raw)
            self.assertEqual(self.succeeds("convert - -o - --format raw", input=container), raw)
            secret = self.succeeds(decaps, "--input-format raw", input=raw)
            self.assertEqual(secret, self.succeeds(decaps, input=container))

    def test_a_begin_line_among_random_bytes_is_raw(self):
        noise = random.Random(5).randbytes(CIPHERTEXT_BYTES)
        for at in (0, 300):
            raw = (noise[:at] + b"\n-----BEGIN PUBLIC KEY-----\n" + noise)[:CIPHERTEXT_BYTES]
            line = f"convert - -o - --format raw --scheme {SCHEME} --kind ciphertext"
            self.assertEqual(self.succeeds(line, input=raw), raw)

    def test_the_file_must_be_in_the_stated_format(self):
        forms = ("ctru", "pem", "hex", "raw")
        for actual, stated in itertools.product(forms, (*forms, "pkix", "der")):
            line = [f"pubkey {SAMPLE_FLAGS} --format raw --public-key - --input-format {stated} --secret-key"]
            line.append(SAMPLES / actual / "secret-key")
            with self.subTest(actual=actual, stated=stated):
                if actual == stated:
                    self.assertEqual(self.succeeds(*line), (SAMPLES / "raw/public-key").read_bytes())
                else:
                    self.fails(BAD_INPUT, *line)
        encaps = "encaps --ciphertext ct --shared-secret s --input-format pem --public-key"
        self.fails(
            BAD_INPUT, encaps, SAMPLES / "ctru/public-key", saying="expected the format pem, found ctru"
        )
        self.fails(USAGE, "inspect - --input-format text", saying="raw-seed")


if __name__ == "__main__":
    main()
