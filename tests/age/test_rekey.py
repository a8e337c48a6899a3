"""rekey replaces each file whole, and loses nothing that it or another program wrote."""

import errno
import itertools
import os
import signal
import stat
import subprocess

import support
from age_support import CHUNK, PASSPHRASE, PROTECTED, SAMPLES, SIZES, FilesTest, seeded
from support import BAD_INPUT, INPUT_OUTPUT, TIMEOUT, USAGE, WRONG_KEY, acl, with_faults

REKEY = "rekey -i key -R new.pub"
FILE_SYSTEMS = ["", "no-exchange", "plain-file-system", "plain-file-system no-hard-links"]


class RekeyTest(FilesTest):
    def setUp(self):
        super().setUp()
        self.keygen("new", "ml-kem-768")

    def seal(self, name, data, flags=""):
        self.write(name, self.succeeds("encrypt -R key.pub", flags, input=data))

    def hidden(self):
        return sorted(path.name for path in self.folder.glob(".*"))

    def stopped_rekey(self, *faults):
        """Starts a rekey of the file that the faults pick, and waits until one of them has stopped it."""
        process = self.start(REKEY, "sk", env=with_faults(*faults), stderr=subprocess.PIPE)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
        return process

    def rename_over(self, name, data):
        self.write("other", data)
        os.replace(self.folder / "other", self.folder / name)

    def require_change_noticed(self, process):
        process.send_signal(signal.SIGCONT)
        self.assertIn(b"it changed", process.communicate(timeout=TIMEOUT)[1])
        self.assertEqual((process.returncode, self.hidden()), (INPUT_OUTPUT, []))

    def test_files_keep_their_contents_armour_and_mode_under_a_fresh_key(self):
        for size in SIZES:
            self.seal(str(size), seeded(size), "-a" * (size % 2))
        (self.folder / "0").chmod(0o464)
        (self.folder / "link").symlink_to("1")
        old = self.read("0")
        self.assertEqual(self.run_cli(REKEY, "link", *SIZES, "./0", umask=0o077).stderr, b"")
        for size in SIZES:
            self.assertTrue(self.succeeds("decrypt -i new", size) == seeded(size))
            self.assertEqual(self.read(str(size)).startswith(b"-----"), size % 2 == 1)
        self.fails(WRONG_KEY, "decrypt -i key 0")
        self.fails(BAD_INPUT, "decrypt -i key", input=old[:-32] + self.read("0")[-32:])
        self.assertEqual(stat.S_IMODE((self.folder / "0").stat().st_mode), 0o464)
        self.assertTrue((self.folder / "link").is_symlink())

    def test_only_an_authentic_file_is_replaced(self):
        self.seal("good", seeded(40 * CHUNK))
        self.write("cut", self.read("good")[:-1])
        self.write("longer", self.read("good") + b"x")
        self.fails(WRONG_KEY, "rekey -i new -R new.pub good")
        before = self.contents()
        problems = [
            "cut: payload",
            "longer: payload",
            "key: its output would replace",
            "-: expected a regular",
        ]
        self.partly_fails(BAD_INPUT, problems, REKEY, "cut good longer key -")
        after = self.contents()
        self.assertEqual([name for name in after if after[name] != before.get(name)], ["good"])

    def test_a_failing_disk_leaves_the_old_file(self):
        self.seal("sk", b"text")
        (self.folder / "sk").chmod(0o600)
        for fault in ["file-sync-fails", "close-fails", "rename-fails", "folder-sync-fails"]:
            self.fails(INPUT_OUTPUT, REKEY, "sk", env=with_faults(fault))

    def test_a_hard_link_is_warned_of(self):
        self.seal("file", b"text")
        os.link(self.folder / "file", self.folder / "twin")
        result = self.run_cli(REKEY, "file")
        self.assertEqual((result.returncode, b"hard links" in result.stderr), (0, True))

    def test_a_file_that_changes_at_any_step_is_left(self):
        steps = ["stop-in-sync", "stop-in-commit", "stop-in-commit plain-file-system"]
        for step, change in itertools.product(steps, [self.write, self.rename_over]):
            with self.subTest(step=step, change=change.__name__):
                self.seal("sk", b"text")
                process = self.stopped_rekey(step)
                change("sk", b"newer")
                self.require_change_noticed(process)
                self.assertEqual(self.read("sk"), b"newer")

    def test_a_file_that_is_removed_or_made_private_stays_so(self):
        self.seal("sk", b"text")
        process = self.stopped_rekey("stop-in-commit")
        (self.folder / "sk").chmod(0o400)
        self.require_change_noticed(process)
        self.assertEqual(stat.S_IMODE((self.folder / "sk").stat().st_mode), 0o400)
        process = self.stopped_rekey("stop-in-commit")
        (self.folder / "sk").unlink()
        self.require_change_noticed(process)
        self.assertNotIn("sk", self.contents())

    def test_a_late_write_to_the_displaced_file_brings_it_back(self):
        for file_system in FILE_SYSTEMS[:3]:
            self.seal("sk", b"text")
            with (self.folder / "sk").open("r+b", buffering=0) as old:
                process = self.stopped_rekey("stop-in-folder-flush", file_system)
                old.truncate(3)
            self.require_change_noticed(process)
            self.assertEqual(self.read("sk"), b"age")

    def test_putting_a_file_back_spares_a_still_newer_one(self):
        self.seal("sk", b"text")
        process = self.stopped_rekey("stop-in-commit", "stop-in-undo")
        self.rename_over("sk", b"newer")
        process.send_signal(signal.SIGCONT)
        os.waitpid(process.pid, os.WUNTRACED)
        self.rename_over("sk", b"the newest")
        self.require_change_noticed(process)
        self.assertEqual(self.read("sk"), b"the newest")

    def test_of_two_rekeys_of_one_file_only_one_succeeds(self):
        self.keygen("third")
        for file_system in FILE_SYSTEMS[:2]:
            self.seal("sk", b"text")
            first = self.stopped_rekey("stop-in-commit", file_system)
            self.succeeds("rekey -i key -R third.pub sk", env=with_faults(file_system))
            self.require_change_noticed(first)
            self.assertEqual(self.succeeds("decrypt -i third sk"), b"text")

    def test_a_kill_at_any_step_leaves_the_old_file_or_the_new(self):
        for file_system in FILE_SYSTEMS:
            for step in itertools.count(1):
                self.seal("sk", b"text")
                result = self.run_cli(REKEY, "sk", env=with_faults(file_system, f"kill-at-step={step}"))
                self.assertEqual(self.succeeds("decrypt -i key -i new sk"), b"text")
                for name in self.hidden():
                    (self.folder / name).unlink()
                if result.returncode != -signal.SIGKILL:
                    break
            self.assertEqual((result.returncode, step > 2), (0, True))

    def test_the_next_run_removes_the_old_copies_that_a_kill_left(self):
        for name in "abc":
            self.seal(name, b"text")
        process = self.start(REKEY, "a b c", env=with_faults("stop-in-folder-flush"))
        os.waitpid(process.pid, os.WUNTRACED)
        process.kill()
        first, second, changed = self.hidden()
        self.write(changed, b"what another program wrote")
        self.write(".ctrugpu-0123456789abcdef.tmp", b"from an earlier release")
        result = self.run_cli(REKEY, "-i new", first, "a", second)  # find lists hidden files too
        self.assertEqual(
            (result.returncode, self.hidden()), (0, sorted([changed, ".ctrugpu-0123456789abcdef.tmp"]))
        )
        self.assertRegex(
            result.stderr, rb"\Actrugpu: removed .* and 1 more\nctrugpu: warning: .* and 1 more\n\Z"
        )

    def test_a_running_commands_file_is_not_taken_for_a_leftover(self):
        self.seal("sk", b"text")
        self.seal("other", b"text")
        process = self.stopped_rekey("stop-in-sync", "plain-file-system")
        self.assertEqual((len(self.hidden()), self.run_cli(REKEY, "other").stderr), (1, b""))
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.wait(TIMEOUT), 0)

    def test_an_identity_is_not_locked_inside_itself(self):
        self.write("pw", PASSPHRASE.encode())
        self.write("me", (PROTECTED / "identity.age").read_bytes())
        own = SAMPLES / "ctru-768.recipient"
        for others in ["", "-R new.pub"]:
            self.fails(USAGE, "rekey --passphrase-file pw me", others, "-R", own, saying="locked inside")
        self.succeeds("keygen --age --count 1100 --public-key many.pub --secret-key many")
        self.seal("late", (self.read("many") + self.read("new")).decode().encode("utf-16"))
        self.fails(USAGE, REKEY, "late", saying="locked inside")
        self.succeeds("rekey --passphrase-file pw -R new.pub me")
        self.succeeds("rekey -i key late -R", own)

    def test_losing_recipients_is_reported(self):
        for name in "abc":
            self.seal(name, b"text", "-R new.pub -R " + str(SAMPLES / "cntr-768.recipient"))
        self.seal("d", b"text")
        result = self.run_cli(REKEY, "d a b c")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, rb"\A.* a: it went from 3 recipients to 1.*\n.* 2 other files .*\n\Z")

    def test_a_file_keeps_its_acl_and_attributes(self):
        self.seal("file", b"text")
        path, rights = self.folder / "file", acl(user=4, group=0, mask=4, others=0)
        try:
            os.setxattr(path, "user.origin", b"scanner")
            os.setxattr(path, "system.posix_acl_access", rights)
        except OSError as error:
            self.assertEqual(error.errno, errno.ENOTSUP)
            self.skipTest("this file system has no ACLs or extended attributes")
        self.assertEqual(self.run_cli(REKEY, "file").stderr, b"")
        self.assertEqual(os.getxattr(path, "system.posix_acl_access"), rights)
        self.assertEqual(os.getxattr(path, "user.origin"), b"scanner")


if __name__ == "__main__":
    support.main()
