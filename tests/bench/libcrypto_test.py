"""bench measures libcrypto's KEMs: those beside CTRUGPU_OPENSSL, or else the system's."""

import os
from pathlib import Path

from results import ResultsTest, settings_of
from support import main


class Libcrypto(ResultsTest):
    def check(self, ours, theirs):
        """Gives the closing table."""
        env = dict(os.environ)
        if openssl := env.get("CTRUGPU_OPENSSL"):
            (self.folder / "libcrypto.so.3").symlink_to(Path(openssl).parents[1] / "lib/libcrypto.so.3")
            env["LD_LIBRARY_PATH"] = str(self.folder)
        report, table = self.bench(
            f"--scheme {ours} --backend cpu --keys distinct --batch 2 --threads 1",
            "--seconds 0.001 --html p.html",
            env=env,
        )
        libcrypto = report["libcrypto"]
        if "has no ML-KEM" in libcrypto.get("reason", ""):
            self.assertIn(f"{libcrypto['name']} was not measured", table)
            self.skipTest(f"{libcrypto['name']} has no ML-KEM")
        counts = sorted({1, report["system"]["cores"]})
        self.assertEqual(
            settings_of(libcrypto["results"], "scheme", "operation", "threads"),
            [(theirs, operation, n) for operation in ("decaps", "encaps", "keygen") for n in counts],
        )
        self.assertEqual(
            [
                each["reference"]["ops_per_second"]
                for each in report["comparisons"]
                if each["kind"] == "libcrypto"
            ],
            [each["ops_per_second"] for each in libcrypto["results"] if each["threads"] == 1],
        )
        self.assertIn(f"{libcrypto['name']} here, 1 core", table)
        self.assertRegex(self.read("p.html").decode(), f"<td[^>]*>{libcrypto['name']}")
        return table

    def test_ml_kem_is_measured_on_one_core_and_on_all(self):
        self.assertNotIn("hybrids", self.check("ctru-768", "ml-kem-768"))

    def test_a_hybrid_has_a_row_below_x25519mlkem768(self):
        table = self.check("x-wing", "x25519-ml-kem-768")
        self.assertRegex(
            table, r"(?s)X25519MLKEM768\n.*1 core .*\nx-wing here, 1 core [^\n]*( +[\d.]+x){3}\n"
        )


if __name__ == "__main__":
    main()
