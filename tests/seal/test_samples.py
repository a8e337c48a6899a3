"""Files that the first release with tables wrote. Never make them again, since they must always open."""

from pathlib import Path

from fleet import FleetTest
from support import main

SAMPLES = Path(__file__).resolve().parent / "samples"
MESSAGE = b"firmware key"
IDS = ["007", "'=a,b"]


class Samples(FleetTest):
    def test_sealed_tables_and_files_open(self):
        """The schemes without a registered identifier are pinned only here."""
        files = [path for path in SAMPLES.glob("*/*") if path.name in ("sealed.csv", "007.sealed")]
        self.assertEqual(len(files), 13)
        for path in files:
            keys = SAMPLES / f"keys/{path.parent.name}.csv"
            self.succeeds("open --info sample -o opened --force --secret-key", keys, "--sealed", path)
            if path.suffix == ".csv":
                self.assertEqual(self.values("opened"), dict.fromkeys(IDS, MESSAGE), path)
            else:
                self.assertEqual(self.read("opened"), MESSAGE, path)

    def test_tables_of_records_and_messages(self):
        keys, folder = SAMPLES / "keys/x-wing.csv", SAMPLES / "x-wing"
        for name, *arguments in (
            ("public-keys.csv", "pubkey --public-key -"),
            ("shared-secrets.csv", "decaps --shared-secret - --ciphertext", folder / "ciphertexts.csv"),
            ("messages.csv", "open --info sample -o - --sealed", folder / "sealed.csv"),
        ):
            self.assertEqual(self.succeeds(*arguments, "--secret-key", keys), (folder / name).read_bytes())


if __name__ == "__main__":
    main()
