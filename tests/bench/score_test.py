"""A whole built-in preset, on whatever this machine has."""

import statistics

from results import ResultsTest
from support import main

SCORED = {"ctru-prime-761", "ctru-768", "ml-kem-768"}


class Score(ResultsTest):
    def test_a_score_is_the_geometric_mean_of_the_best_rates(self):
        report, table = self.bench("--preset quick --html page.html")
        self.assertFalse(report["modified"])
        self.assertRegex(
            table, r"(?s)times Kyber.*from other code.*Scores.*\nCPU +[\d.]+ [kM] .* to .*\nNext"
        )
        self.assertNotRegex(table, "TxS|Skipped|Left out some")
        self.assertIn("score, host to host", self.read("page.html").decode())
        for score in report["scores"]:
            rates = [
                best["ops_per_second"]
                for best in report["best"]
                if best["scheme"] in SCORED
                and best["mode"] == score["mode"]
                and best["backend"].endswith("-core") == (score["processor"] == "gpu")
            ]
            self.assertEqual(len(rates), 9)
            self.assertTrue(score["low"] <= score["score"] <= score["high"])
            self.assertAlmostEqual(score["score"] / statistics.geometric_mean(rates), 1, 4)


if __name__ == "__main__":
    main()
