#!/usr/bin/env python3
"""Times seal and open on a fleet, for the whole process, and compares every opened message.

The targets are for 16 cores and a GPU. On a small machine, make it shorter with --devices 50000.
"""

import argparse
import filecmp
import hashlib
import importlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

MILLION = 1_000_000
TARGET_SECONDS = 3.0  # for a million devices
TARGET_RATIO = 6.0  # against pyca/cryptography, on one core with AVX-512 IFMA
MAX_MEMORY_MIB = 512
BYTES_FOR_AN_ID = 160  # in two files together
ONE_CORE_DEVICES = 50_000
INFO = "fw-2027"


@dataclass
class Run:
    seconds: float
    user: float
    system: float
    peak_mib: float


def serial(number: int) -> str:
    return f"SN-{number:08}"


def secret(number: int) -> str:
    return hashlib.sha256(serial(number).encode()).hexdigest()


class Fleet:
    def __init__(self, executable: Path, folder: Path, devices: int, repeats: int) -> None:
        self.executable = executable.resolve()
        self.folder = folder
        self.devices = devices
        self.repeats = repeats
        self.missed: list[str] = []

    def run(self, line: str) -> Run:
        start = time.monotonic()
        process = subprocess.Popen(
            [str(self.executable), *line.split()], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"FAILED with exit code {process.returncode}: {line}")
        return Run(seconds, usage.ru_utime, usage.ru_stime, usage.ru_maxrss / 1024)

    def measure(self, label: str, line: str, output: str = "", has_target: bool = False) -> float:
        """Prints and gives the median time. Removing the last output is not part of it."""
        runs = []
        for _ in range(self.repeats if has_target else 1):
            if output:
                (self.folder / output).unlink(missing_ok=True)
            runs.append(self.run(f"{line} -o {output}" if output else line))
        run = sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]
        peak = max(each.peak_mib for each in runs)
        spread = f"  ({min(r.seconds for r in runs):.2f} to {max(r.seconds for r in runs):.2f} s)"
        print(
            f"{label:<44}{run.seconds:7.2f}{run.user / self.devices * 1e6:9.2f}"
            f"{run.system / self.devices * 1e6:9.2f}{peak:7.0f}{spread if len(runs) > 1 else ''}",
            flush=True,
        )
        if peak > MAX_MEMORY_MIB + self.devices * BYTES_FOR_AN_ID / 2**20:
            self.missed.append(f"{label}: {peak:.0f} MiB")
        if has_target and self.devices >= MILLION and run.seconds > TARGET_SECONDS * self.devices / MILLION:
            self.missed.append(f"{label}: {run.seconds:.2f} s")
        return run.seconds

    def write(self, name: str, lines: Iterable[str]) -> None:
        with (self.folder / name).open("w") as file:
            file.writelines(f"{line}\n" for line in lines)

    def write_messages(self, name: str, numbers: Iterable[int], same: str = "") -> None:
        """Writes the table that open must give, which seal can read too."""
        with (self.folder / name).open("w") as file:
            file.write("id,scheme,message\n")
            file.writelines(f"{serial(number)},x-wing,{same or secret(number)}\n" for number in numbers)

    def shuffled(self) -> Iterable[int]:
        """A large prime step scatters the numbers without a list, which would count in a child's memory."""
        return (number * 2_654_435_761 % self.devices for number in range(self.devices))

    def round_trip(
        self, label: str, source: str, expected: str, flags: str = "", has_target: bool = False
    ) -> None:
        self.measure(
            f"seal, {label}",
            f"seal --public-key fleet.csv {source} --info {INFO} {flags}",
            "sealed.csv",
            has_target,
        )
        self.measure(
            f"open, {label}",
            f"open --secret-key keys.csv --sealed sealed.csv --info {INFO} {flags}",
            "opened.csv",
            has_target,
        )
        filecmp.clear_cache()
        if not filecmp.cmp(self.folder / "opened.csv", self.folder / expected, shallow=False):
            sys.exit(f"FAILED: the opened messages differ, with {label}")

    def plain_write(self) -> None:
        """The system's time to take as many bytes as seal writes, which seal cannot beat."""
        size = (self.folder / "sealed.csv").stat().st_size
        (self.folder / "sealed.csv").unlink()
        piece = bytes(8 << 20)
        start = time.monotonic()
        with (self.folder / "plain").open("wb", buffering=0) as file:
            for _ in range(-(-size // len(piece))):
                file.write(piece)
        print(f"{f'a plain write of {size / 1e9:.2f} GB':<44}{time.monotonic() - start:7.2f}")
        (self.folder / "plain").unlink()

    def check(self, backends: list[str]) -> None:
        firmware = random.randbytes(32)
        (self.folder / "firmware.key").write_bytes(firmware)
        self.write("serials.txt", map(serial, range(self.devices)))
        self.write_messages("same.csv", range(self.devices), firmware.hex())
        self.write_messages("own.csv", range(self.devices))
        self.write_messages("shuffled.csv", self.shuffled())
        print(f"{self.devices:,} x-wing devices, {len(os.sched_getaffinity(0))} cores")
        print(f"{'':<44}{'s':>7}{'user':>9}{'system':>9}{'MiB':>7}   user and system are CPU µs a row")
        self.measure(
            "keygen", "keygen --scheme x-wing --ids serials.txt --public-key fleet.csv --secret-key keys.csv"
        )
        self.round_trip("one message", "--message firmware.key", "same.csv", has_target=True)
        self.round_trip("a message each", "--messages own.csv", "own.csv", has_target=True)
        self.round_trip("rows in another order", "--messages shuffled.csv", "shuffled.csv")
        for backend in backends:
            self.round_trip(
                f"--backend {backend}", "--message firmware.key", "same.csv", f"--backend {backend}"
            )

        print("Parts of the work:")
        self.measure("seal to /dev/null", "seal --public-key fleet.csv --message firmware.key -o /dev/null")
        self.measure("reading and decoding sealed.csv", "inspect sealed.csv")
        self.plain_write()
        self.run("convert fleet.csv --records 1-64 --format csv -o few.csv")
        for backend in backends:
            line = f"seal --public-key few.csv --message firmware.key --backend {backend} -o /dev/null"
            print(f"{f'starting and ending, --backend {backend}':<44}{self.run(line).seconds:7.2f}")

    def compare_with_pyca(self) -> None:
        """Gives pyca only its own work: loading each key from bytes in memory, and sealing to it."""
        primitives = "cryptography.hazmat.primitives"
        try:
            hpke = importlib.import_module(f"{primitives}.hpke")
            mlkem = importlib.import_module(f"{primitives}.asymmetric.mlkem")
            x25519 = importlib.import_module(f"{primitives}.asymmetric.x25519")
            suite = hpke.Suite(hpke.KEM.MLKEM768_X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
        except (ImportError, AttributeError):
            print("Skipped the comparison on one core, which needs pyca/cryptography 48 or later.")
            return
        count = min(ONE_CORE_DEVICES, self.devices)
        self.run(f"convert fleet.csv --records 1-{count} --format csv -o some.csv")
        rows = (self.folder / "some.csv").read_text().splitlines()[1:]
        keys = [bytes.fromhex(row.rpartition(",")[2]) for row in rows]
        message = (self.folder / "firmware.key").read_bytes()
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

        line = f"seal --public-key some.csv --message firmware.key --info {INFO} --backend cpu --force -o one"
        runs = [self.run(line) for _ in range(self.repeats)]
        ours = statistics.median(run.user + run.system for run in runs) / count
        start = time.process_time()
        for key in keys:
            halves = (
                mlkem.MLKEM768PublicKey.from_public_bytes(key[:-32]),
                x25519.X25519PublicKey.from_public_bytes(key[-32:]),
            )
            suite.encrypt(message, hpke.MLKEM768X25519PublicKey(*halves), INFO.encode())
        theirs = (time.process_time() - start) / count
        print(
            f"One core, µs a row: seal {ours * 1e6:.1f}, pyca {theirs * 1e6:.1f}, ratio {theirs / ours:.1f}"
        )
        if "avx512ifma" in Path("/proc/cpuinfo").read_text() and theirs / ours < TARGET_RATIO:
            self.missed.append(f"one core: {theirs / ours:.1f} times pyca")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", type=Path, nargs="?", default=Path("build/ctrugpu"))
    parser.add_argument("--devices", type=int, default=MILLION, help="each takes 5.3 kB in the folder")
    parser.add_argument("--folder", type=Path, default=Path("/dev/shm"))
    parser.add_argument("--repeats", type=int, default=3, help="of the jobs that have targets")
    parser.add_argument("--backends", default="cpu,gpu", help="to time beside auto; use cpu without a GPU")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        fleet = Fleet(options.executable, Path(folder), options.devices, options.repeats)
        fleet.check(options.backends.split(","))
        fleet.compare_with_pyca()
    sys.exit("\n".join(f"MISSED the target: {what}" for what in fleet.missed) or None)


if __name__ == "__main__":
    main()
