"""The age format's encodings, written apart from the product's, and what its tests share."""

import base64
import os
import random
import subprocess
from pathlib import Path

from support import EXECUTABLE, TIMEOUT, CliTest

SAMPLES = Path(__file__).parent / "samples"
SAMPLE_TEXT = b"A pinned sample.\n"
SAMPLE_SEED = bytes(range(32))
# SAMPLE_TEXT and the ctru-768 identity, with a work factor of 3.
PROTECTED = Path(__file__).parent / "protected"
PASSPHRASE = "correct horse caf\u00e9"

# In the order of their suite numbers, from 1.
NTRU_SCHEMES = [
    "ctru-prime-653",
    "ctru-prime-761",
    "ctru-prime-1277",
    "ctru-768",
    "cntr-768",
    "ntru-hps-2048-509",
    "ntru-hps-2048-677",
]
SCHEMES = [*NTRU_SCHEMES, "ml-kem-768"]

CHUNK = 65536
# Around one chunk, two, and the sixteen that are read at once.
SIZES = [0, 1, *(chunks * CHUNK + extra for chunks in (1, 2, 16) for extra in (-1, 0, 1))]

AS_SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "spaced": lambda text: ("\n# caf\u00e9\n\n\t " + text.replace("\n", "  \n\n  ")).encode(),
    "chinese": lambda text: ("# " + "\u5bc6\u94a5" * 2000 + "\n" + text).encode(),
    "no line feed": lambda text: text.rstrip().encode(),
    "upper": lambda text: text.upper().encode(),
    "lower": lambda text: text.lower().encode(),
}

ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"


def bech32(prefix, data, padding="0"):
    bits = "".join(f"{byte:08b}" for byte in data)
    bits += padding * (-len(bits) % 5)
    digits = [int(bits[i : i + 5], 2) for i in range(0, len(bits), 5)]
    name = prefix.lower().encode()
    state = 1
    for value in [*(c >> 5 for c in name), 0, *(c & 31 for c in name), *digits, 0, 0, 0, 0, 0, 0]:
        top, state = state >> 25, (state & 0x1FFFFFF) << 5 ^ value
        for i, term in enumerate([0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3]):
            state ^= term * (top >> i & 1)
    digits += [(state ^ 1) >> shift & 31 for shift in range(25, -1, -5)]
    text = prefix + "1" + "".join(ALPHABET[digit] for digit in digits)
    return text.upper() if prefix.isupper() else text


def unbech32(text):
    bits = "".join(f"{ALPHABET.index(c):05b}" for c in text.strip().lower().rpartition("1")[2][:-6])
    return bytes(int(bits[i : i + 8], 2) for i in range(0, len(bits) - 7, 8))


def b64(data):
    return base64.b64encode(data).decode().rstrip("=")


def unb64(text):
    return base64.b64decode(text + "==")


def stanza(line, body=b""):
    digits = b64(body)
    lines = [f"-> {line}", *(digits[i : i + 64] for i in range(0, len(digits) + 1, 64)), ""]
    return "\n".join(lines).encode()


def stanzas(text):
    """Each stanza's first line and body."""
    before, *pieces = ("\n" + text.decode()).split("\n-> ")
    assert before == "", before
    return [(line, unb64("".join(body))) for line, *body in (piece.split("\n") for piece in pieces)]


def header_stanzas(encrypted):
    return stanzas(encrypted.partition(b"\n")[2].partition(b"\n---")[0])


def sample_key(scheme, kind):
    return (SAMPLES / f"{scheme}.{kind}").read_text().split()[-1]


def seeded(size):
    return random.Random(size).randbytes(size)


class AgeTest(CliTest):
    def keygen(self, name="key", scheme="ctru-768"):
        """Writes NAME.pub and NAME."""
        self.succeeds(f"keygen --age --scheme {scheme} --public-key {name}.pub --secret-key {name}")

    def age(self, program, arguments, data=b"", plugin=True):
        """Runs one of age's own programs, with or without the plugin to be found."""
        environment = os.environ | {"PATH": str(EXECUTABLE.parent if plugin else self.folder)}
        return subprocess.run(
            [program, *arguments.split()],
            input=data,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )

    def age_gives(self, *arguments, **options):
        result = self.age(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def pass_both_ways(self, age, sizes, plugin):
        """Between ctrugpu and `age`, under the key that keygen() wrote."""
        for size in sizes:
            for armor in ("", "-a"):
                with self.subTest(size=size, armor=armor):
                    data = seeded(size)
                    ours = self.succeeds("encrypt -R key.pub", armor, input=data)
                    self.assertTrue(self.age_gives(age, "-d -i key", ours, plugin) == data)
                    theirs = self.age_gives(age, f"-R key.pub {armor}", data, plugin)
                    self.assertTrue(self.succeeds("decrypt -i key", input=theirs) == data)


class FilesTest(AgeTest):
    def setUp(self):
        super().setUp()
        self.keygen()

    def make(self, *names):
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(name, os.fsencode(name))

    def tree(self, name):
        top = self.folder / name
        return {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*") if path.is_file()}

    def partly_fails(self, code, problems, *arguments, **options):
        """One line for each problem, in order, and then their count."""
        result = self.run_cli(*arguments, **options)
        lines = result.stderr.decode().splitlines()
        self.assertEqual((result.returncode, len(lines)), (code, len(problems) + 1), lines)
        for line, problem in zip(lines, [*problems, f"ctrugpu: {len(problems)} of"], strict=True):
            self.assertIn(problem, line)
