"""What Windows users expect of ctrugpu.exe. run.py runs these under Wine."""

import json
import os
import pty
import select
import shlex
import signal
import subprocess
import termios
import time
from pathlib import Path

from age_support import PASSPHRASE, PROTECTED, SAMPLE_TEXT, SCHEMES, FilesTest, seeded
from fleet import MESSAGE, FleetTest
from support import (
    BAD_INPUT,
    EXECUTABLE,
    INPUT_OUTPUT,
    INTERRUPTED,
    TIMEOUT,
    USAGE,
    WRONG_KEY,
    CliTest,
    command,
)

WINE = EXECUTABLE.with_name("wine")
LINUX_EXECUTABLE = os.environ["CTRUGPU_LINUX_EXECUTABLE"]
WINDOWS_EXECUTABLE = os.environ["CTRUGPU_WINDOWS_EXECUTABLE"]
KEYGEN = "keygen --scheme ctru-768 --public-key pk --secret-key sk"
ENCRYPT = "encrypt -R key.pub --output-dir out"
SEEDS = bytes(2000 * 64)


def windows_path(path):
    return Path("Z:" + str(path).replace("/", "\\"))


def allow_interrupts():
    """A background job starts with them ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def has_open(process, path):
    try:
        return any(link.readlink() == path.resolve() for link in Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:  # It closed a file while they were being listed.
        return False


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Exchange(CliTest):
    def on_linux(self, line, data=b""):
        words = [LINUX_EXECUTABLE, *line.split()]
        return subprocess.run(words, input=data, cwd=self.folder, stdout=subprocess.PIPE, check=True).stdout

    def on_windows(self, line, data=b""):
        return self.succeeds(line, input=data)

    def both_ways(self):
        return [(self.on_linux, self.on_windows), (self.on_windows, self.on_linux)]

    def test_the_same_seeds_give_the_same_bytes_in_every_format(self):
        for form in ("ctru", "pem", "hex", "raw", "pkix", "der"):
            line = (
                f"keygen --scheme ml-kem-768 --format {form} --seeds - --public-key /dev/null --secret-key -"
            )
            self.assertEqual(self.on_windows(line, seeded(64)), self.on_linux(line, seeded(64)), form)

    def test_each_scheme_decapsulates_on_the_other_system(self):
        for scheme in [*SCHEMES, "x-wing"]:
            for one, other in self.both_ways():
                one(f"keygen --force --scheme {scheme} --count 3 --public-key pk --secret-key sk")
                sent = other("encaps --force --public-key pk --ciphertext ct --shared-secret -")
                self.assertEqual(one("decaps --secret-key sk --ciphertext ct --shared-secret -"), sent)
                self.assertEqual(len(sent), 3 * 32)
        self.assertEqual(self.on_windows("inspect --json ct"), self.on_linux("inspect --json ct"))

    def test_encrypted_files_pass_through_pipes_unchanged(self):
        data = b"\r\n\n\x1a\0" + seeded(3_000_000)
        for one, other in self.both_ways():
            one("keygen --force --age --public-key key.pub --secret-key key")
            for armor in ("", "-a"):
                self.assertTrue(one("decrypt -i key", other(f"encrypt -R key.pub {armor}", data)) == data)

    def test_sealed_tables_open_on_the_other_system(self):
        self.write("serials", "gerät\n设备\n".encode())
        self.write("firmware", MESSAGE)
        for one, other in self.both_ways():
            one("keygen --force --scheme x-wing --ids serials --public-key pk --secret-key sk")
            other("seal --force --public-key pk --message firmware -o sealed")
            line = "open --secret-key sk --sealed sealed -o -"
            self.assertEqual(one(line), other(line))
            self.assertEqual(one(line).count(MESSAGE.hex().encode()), 2)


class Names(FilesTest):
    def test_any_unicode_name(self):
        names = ["café", "密钥 файл", "\U0001f511", "a & (b) 100%"]
        self.make(*names)
        self.succeeds(ENCRYPT, *map(Path, names))
        self.succeeds("decrypt -i key --output-dir \U0001f4c1 out\\*")
        self.assertEqual(self.tree("\U0001f4c1"), {name: name.encode() for name in names})
        self.fails(INPUT_OUTPUT, "inspect 没有", saying="没有: cannot open: No such file")

    def test_long_paths(self):
        deep = "/".join(["d" * 100] * 6)
        name = "n" * 250
        self.make(f"{deep}/{name}")
        for path in (Path(f"{deep}/{name}"), windows_path(self.folder / deep / name)):
            self.succeeds(f"encrypt -R key.pub --force --output-dir out/{deep}", path)
            self.succeeds(f"rekey -i key -R key.pub out/{deep}/*")
            self.assertEqual(
                self.succeeds(f"decrypt -i key out/{deep}/{name}.age"), self.read(f"{deep}/{name}")
            )
        self.fails(INPUT_OUTPUT, "encrypt -R key.pub key.pub -o", "x" * 256, saying="too long")

    def test_parents_drops_the_drive(self):
        self.make("a/x", "b/y", "c/z")
        literal = Path("\\\\?\\" + str(windows_path(self.folder / "c/z")))
        self.succeeds(ENCRYPT, "--parents .\\a\\x", windows_path(self.folder / "b/y"), literal)
        below = self.folder.relative_to("/")
        self.assertEqual(set(self.tree("out")), {"a/x.age", f"{below}/b/y.age", f"{below}/c/z.age"})
        self.fails(USAGE, ENCRYPT, "--parents a\\..\\b\\y", saying="could lead out")

    def test_wildcards(self):
        self.make("a.txt", "B.TXT", "c.txt2", "plain", "in/1/x.log", "in/2/y.log", "in/2/z.txt", "in/file")
        for pattern, expected in {
            "*.txt": {"a.txt", "B.TXT"},
            "?.txt?": {"c.txt2"},
            "in\\*\\*.log": {"x.log", "y.log"},
            "in/?/z.txt": {"z.txt"},
            "in\\2\\*.*": {"y.log", "z.txt"},
        }.items():
            folder = f"out{len(os.listdir(self.folder))}"
            self.succeeds(f"encrypt -R *.pub --output-dir {folder}", pattern)
            self.assertEqual(set(self.tree(folder)), {f"{name}.age" for name in expected})
        self.fails(INPUT_OUTPUT, ENCRYPT, "*.none", saying="*.none: cannot open: No such file")
        self.fails(USAGE, "inspect *.txt", saying="expected one file, found 2")
        self.fails(USAGE, "encrypt -R key.pub plain --force -o a.*", saying="choose another name")
        self.fails(INPUT_OUTPUT, ENCRYPT, "in", saying="FOLDER\\*")

    def test_nul_takes_any_output_and_is_an_empty_input(self):
        before = self.contents()
        self.succeeds("keygen --public-key NUL --secret-key nul")
        self.succeeds("keygen --public-key \\\\.\\NUL --secret-key NUL:")
        self.assertEqual(self.succeeds("decrypt -i key", input=self.succeeds("encrypt -R key.pub NUL")), b"")
        self.assertEqual(self.contents(), before)

    def test_a_name_that_is_no_distinct_file_is_refused(self):
        for name, saying in {
            "nul.key": "device",
            "Aux": "device",
            "con .txt": "device",
            "COM1.key": "device",
            ".\\NUL": "device",
            "key.": "dot or a space",
            "key ": "dot or a space",
            "key:stream": "none of",
            "LONGNA~1.KEY": "short name",
        }.items():
            self.fails(USAGE, "keygen --force --public-key pk --secret-key", Path(name), saying=saying)
        self.fails(USAGE, "encrypt -R key.pub --output-dir nul\\below key.pub", saying="device")
        self.succeeds("keygen --public-key com10 --secret-key console~key.txt")

    def test_such_names_are_refused_in_a_folder_of_outputs(self):
        sealed = self.succeeds("encrypt -R key.pub", input=b"text")
        for name in ("nul.age", "x..age", "x.age"):
            self.write(name, sealed)
        line = "decrypt -i key --force --output-dir out nul.age x.age x..age"
        self.partly_fails(USAGE, ["its output nul: Windows keeps", "its output x.: Windows drops"], line)
        self.assertEqual(self.tree("out"), {"x": b"text"})

    def test_names_that_differ_in_case_are_one_file(self):
        self.fails(USAGE, "keygen --force --public-key ä.key --secret-key Ä.KEY", saying="same file")
        self.fails(USAGE, "pubkey --force --secret-key key --public-key KEY", saying="same file")
        self.make("a/x", "b/X")
        self.partly_fails(USAGE, ["out/x.age is already"], ENCRYPT, "--force a/x b/X")
        self.assertEqual(self.succeeds("decrypt -i key out/x.age"), b"a/x")


class Ids(FleetTest):
    SEAL = "seal --public-key fleet.csv --message firmware --output-dir out --force"

    def test_an_id_that_cannot_name_a_file_is_a_bad_row(self):
        bad = ["CON", "nul.1", "00:1b:44", "c:x", "what?"]
        self.make_keys(["good", "ends.", *bad])
        lines = self.bad_rows(self.SEAL, "--keep-going", writes=True)
        self.assertEqual([line.split("'")[1] for line in lines if "but Windows" in line], bad)
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["ends..sealed", "good.sealed"])

    def test_ids_that_differ_in_case_write_nothing(self):
        self.make_keys(["first", "sn-ä", "SN-Ä"])
        self.fails(USAGE, self.SEAL, saying="already another")
        self.assertEqual(os.listdir(self.folder / "out"), [])


class Outputs(FilesTest):
    """Wine turns an ACL into a mode, whose last three bits are clear unless the ACL names everyone."""

    def others_may_read(self, path):
        return bool((self.folder / path).stat().st_mode & 0o004)

    def hidden_files(self):
        return list(self.folder.glob(".ctrugpu-*"))

    def start_unfinished_keygen(self):
        process = self.start(
            KEYGEN,
            "--force --seeds -",
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=allow_interrupts,
        )
        process.stdin.write(SEEDS)
        process.stdin.flush()
        wait_until(lambda: sum(path.stat().st_size > 0 for path in self.hidden_files()) == 2)
        return process

    def test_a_secret_is_private_from_its_first_byte(self):
        process = self.start_unfinished_keygen()
        public, secret = sorted(self.hidden_files(), key=lambda path: path.stat().st_size)
        self.assertEqual((self.others_may_read(public), self.others_may_read(secret)), (True, False))
        self.assertEqual(process.communicate(timeout=TIMEOUT)[1], b"")
        self.assertEqual((self.others_may_read("pk"), self.others_may_read("sk")), (True, False))

    def test_a_replacement_keeps_the_acl_unless_it_is_a_secret(self):
        self.make("pk", "sk")
        for mode in (0o644, 0o600):
            (self.folder / "pk").chmod(mode)
            (self.folder / "sk").chmod(0o644)
            self.assertEqual(self.run_cli(KEYGEN, "--force").stderr, b"")
            self.assertEqual((self.others_may_read("pk"), self.others_may_read("sk")), (mode == 0o644, False))

    def test_a_file_that_the_shell_made_becomes_private(self):
        line = f"{windows_path(WINDOWS_EXECUTABLE)} keygen --public-key pk --secret-key - >sk"
        result = subprocess.run([WINE, "cmd", "/c", line], cwd=self.folder, capture_output=True, check=True)
        self.assertEqual((result.stderr, self.others_may_read("sk")), (b"", False))
        self.assertEqual(self.succeeds("pubkey --secret-key sk --public-key -"), self.read("pk"))

    def test_ctrl_c_or_a_kill_leaves_the_old_files_and_no_others(self):
        self.succeeds(KEYGEN)
        before = self.contents()
        for number, code in ((signal.SIGINT, INTERRUPTED), (signal.SIGKILL, -signal.SIGKILL)):
            process = self.start_unfinished_keygen()
            process.send_signal(number)
            self.assertEqual(process.wait(TIMEOUT), code)
            wait_until(lambda: not self.hidden_files())
            self.assertEqual(self.contents(), before)

    def test_a_file_that_another_program_keeps_to_itself(self):
        self.succeeds(KEYGEN)
        self.write("hold.cmd", b"@echo ready 1>&2\r\n@set /p line=\r\n")
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        holder = subprocess.Popen([WINE, "cmd", "/c", "hold.cmd >>sk"], cwd=self.folder, **pipes)
        self.addCleanup(holder.communicate)
        self.assertIn(b"ready", holder.stderr.readline())
        self.fails(INPUT_OUTPUT, KEYGEN, "--force", saying="sk: cannot replace: another program has it open")

    def test_a_pair_is_put_back_if_its_second_file_is_open(self):
        self.succeeds(KEYGEN)
        before = self.contents()
        keygen = self.start_unfinished_keygen()
        reader = self.start(
            "decaps --secret-key sk --ciphertext - --shared-secret NUL", stdin=subprocess.PIPE
        )
        wait_until(lambda: has_open(reader, self.folder / "sk"))
        self.assertIn(
            b"sk: cannot replace: another program has it open", keygen.communicate(timeout=TIMEOUT)[1]
        )
        self.assertEqual((keygen.returncode, self.contents()), (INPUT_OUTPUT, before))
        reader.kill()
        reader.wait()
        self.succeeds(KEYGEN, "--force")

    def test_a_read_only_file_is_kept(self):
        self.succeeds(KEYGEN)
        (self.folder / "sk").chmod(0o400)
        self.fails(INPUT_OUTPUT, KEYGEN, "--force", saying="sk: cannot replace")

    def test_not_a_file_that_appeared_during_the_job(self):
        process = self.start(KEYGEN, "--seeds -", stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        process.stdin.write(SEEDS)
        process.stdin.flush()
        wait_until(lambda: len(self.hidden_files()) == 2)
        self.write("sk", b"another program's")
        self.assertIn(b"sk: already exists", process.communicate(timeout=TIMEOUT)[1])
        self.assertEqual(
            (set(self.contents()), self.read("sk")), ({"key", "key.pub", "sk"}, b"another program's")
        )

    def test_a_hard_link_to_an_input_is_no_output(self):
        (self.folder / "hard").hardlink_to(self.folder / "key")
        self.fails(USAGE, "pubkey --force --secret-key key --public-key hard", saying="same file")

    def test_a_leftover_is_reported_and_a_running_commands_files_are_not(self):
        self.start_unfinished_keygen()
        self.write(".ctrugpu-left.tmp", b"old")
        self.assertRegex(
            self.run_cli("encrypt -R key.pub -o sealed key.pub").stderr,
            rb"\Actrugpu: warning: a killed command .*\.ctrugpu-left\.tmp\n\Z",
        )

    def test_rekey_replaces_each_file_once_or_leaves_it(self):
        self.keygen("new", "ml-kem-768")
        for name in ("a.age", "b.age"):
            self.write(name, self.succeeds("encrypt -R key.pub", input=name.encode()))
        self.write("cut.age", self.read("a.age")[:-1])
        before = self.contents()
        self.partly_fails(BAD_INPUT, ["cut.age: payload"], "rekey -i key -R new.pub *.age .\\a.age")
        self.assertEqual({name for name, _ in self.contents().items() ^ before.items()}, {"a.age", "b.age"})
        self.assertEqual(self.succeeds("decrypt -i new a.age"), b"a.age")

    def test_ctrl_c_lets_bench_save_what_it_has(self):
        process = self.start(
            "bench --backend portable --seconds 60 -o results.json",
            stderr=subprocess.PIPE,
            preexec_fn=allow_interrupts,
        )
        wait_until(self.hidden_files)
        time.sleep(1)  # it takes over Ctrl-C just after it has made that file
        process.send_signal(signal.SIGINT)
        self.assertIn(b"Stopping after this call", process.communicate(timeout=TIMEOUT)[1])
        self.assertEqual((process.returncode, self.hidden_files()), (INTERRUPTED, []))
        self.assertIn("results", json.loads(self.read("results.json")))


class Console(FilesTest):
    def at_console(self, words, *answers):
        code, shown, _ = self.converse(words, *answers)
        return code, shown.decode()

    def test_a_passphrase_is_not_shown(self):
        line = command("decrypt -o out", PROTECTED / "message.age")
        self.assertEqual(self.at_console(line, "wrong")[0], WRONG_KEY)
        self.assertEqual(self.at_console(line, b"\x03")[0], INTERRUPTED)
        self.assertEqual(set(self.contents()), {"key", "key.pub"})
        code, shown = self.at_console(line, PASSPHRASE)
        self.assertEqual((code, "Passphrase for" in shown, "horse" in shown), (0, True, False))
        self.assertEqual(self.read("out"), SAMPLE_TEXT)

    def test_messages_and_text_are_shown_in_unicode(self):
        self.assertIn("ctrugpu: déjà-файл: cannot open", self.at_console(command("inspect déjà-файл"))[1])
        self.write("sealed", self.succeeds("encrypt -R key.pub", input=("x" + "я" * 3000 + "\n").encode()))
        for output in ("-", "CON"):
            code, shown = self.at_console(command("decrypt -i key sealed -o", output))
            self.assertEqual((code, "я" * 70 in shown, "\ufffd" in shown), (0, True, False))

    def test_binary_data_is_refused(self):
        for output in ("-", "CON"):
            code, shown = self.at_console(command("encrypt -R key.pub key.pub -o", output))
            self.assertEqual((code, "binary data" in shown), (USAGE, True))

    def test_a_long_job_shows_progress(self):
        line = "keygen --scheme ctru-768 --seeds - --count 257 --public-key NUL --secret-key NUL"
        feed = f"(sleep 3; head -c {257 * 64} /dev/zero) | {shlex.join(command(line))}"
        code, shown = self.at_console(["/usr/bin/env", f"PATH={os.environ['PATH']}", "sh", "-c", feed])
        self.assertEqual(code, 0)
        self.assertRegex(shown, r"keygen: +25[67] +of +257 +records")

    def typed(self, line, text):
        """Types once the command has turned the terminal's own editing off, and gives the exit code."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        modes = termios.tcgetattr(terminal)
        modes[3] &= ~termios.ISIG  # or Linux would take Ctrl-Z for itself
        termios.tcsetattr(terminal, termios.TCSANOW, modes)
        process = self.start(line, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True)
        wait_until(lambda: not termios.tcgetattr(screen)[3] & termios.ICANON)
        os.write(screen, text.replace(b"\n", b"\r"))

        def has_ended():
            if select.select([screen], [], [], 0)[0]:
                os.read(screen, 65536)
            return process.poll() is not None

        wait_until(has_ended)
        return process.returncode

    def test_pasted_text_ends_by_itself_and_typed_text_at_ctrl_z(self):
        armour = self.succeeds("encrypt -a -R key.pub", input=b"pasted")
        self.assertEqual(self.typed("decrypt -i key -o pasted", armour), 0)
        self.assertEqual(self.read("pasted"), b"pasted")
        self.assertEqual(self.typed("encrypt -R key.pub -o typed", "café\n\x1a\n".encode()), 0)
        self.assertEqual(self.succeeds("decrypt -i key typed"), "café\n".encode())
