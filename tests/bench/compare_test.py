"""compare, on a sample of the results format and on changed copies of it."""

import html
import itertools
import json
import os
import re
import urllib.parse
from xml.etree import ElementTree

from results import ResultsTest, parse
from support import BAD_INPUT, INPUT_OUTPUT, INTERNAL, ROOT, USAGE, main

SAMPLE = ROOT / "tests/bench/samples/results-1.json"
SVG = "{http://www.w3.org/2000/svg}"


def texts_of(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")]


class Compare(ResultsTest):
    def save(self, name, factor=1, change=None, **fields):
        """The sample with steady samples, every rate times `factor`, and other changes."""
        report = parse(SAMPLE.read_text()) | fields
        for result in report["results"]:
            result["ops_per_second"] *= factor
            result["samples"] = [result["ops_per_second"] * share for share in (0.99, 1, 1.01) * 2]
        if change:
            change(report)
        self.write(name, json.dumps(report).encode())

    def setUp(self):
        super().setUp()
        self.save("a.json")

    def test_kept_results_fit_the_schema_and_load(self):
        results = ROOT / "presets/results"
        for paths in ([SAMPLE, *results.glob("*.json")], list(results.glob("primitives/*.json"))):
            for path in paths:
                self.checked(path.read_text())
            self.assert_fits_terminal(self.succeeds("compare", *paths))

    def test_verdicts(self):
        for name, factor in {"b.json": 1.5, "c.json": 0.5, "d.json": 1.01}.items():
            self.save(name, factor)
        rows = parse(self.succeeds("compare a.json b.json c.json d.json --json"))["rows"]
        self.assertGreater(len(rows), 3)
        for row in rows:
            self.assertEqual(
                [(run["ratio"], run["verdict"]) for run in row["runs"][1:]],
                [(1.5, "faster"), (0.5, "slower"), (1.01, "too close to call")],
            )
        table = self.succeeds("compare a.json b.json c.json d.json")
        self.assert_fits_terminal(table)
        self.assertRegex(table.decode(), r"(?s)1\.50x +faster .* 0\.50x +slower.*1\.01x +too close to call")

    def test_one_thread_is_not_set_against_many(self):
        def add_all_cores(report):
            single = next(result for result in report["results"] if result["backend"] == "portable")
            report["results"].append(single | {"threads": 16, "ops_per_second": 1e9, "samples": [1e9] * 3})

        self.save("b.json", change=add_all_cores)
        self.succeeds("compare b.json a.json --fail-below 1")

    def test_machines_with_different_best_back_ends_get_a_ratio(self):
        def on(backend):
            def change(report):
                cpu = next(result for result in report["results"] if result["backend"] == "portable")
                report["results"] = [cpu | {"backend": backend}]

            return change

        self.save("a.json", change=on("avx2"))
        self.save("b.json", 2, change=on("avx512"))
        (row,) = parse(self.succeeds("compare a.json b.json --json --fail-below 1"))["rows"]
        self.assertEqual(
            [(run["backend"], run.get("ratio")) for run in row["runs"]], [("avx2", None), ("avx512", 2)]
        )
        self.assertIn(b"*: on that run's best back end, avx512", self.succeeds("compare a.json b.json"))

    def test_gate(self):
        self.save("b.json", 0.9)
        self.succeeds("compare a.json b.json --fail-below 0.85")
        self.fails(INTERNAL, "compare a.json a.json b.json --fail-below 0.95", saying=["b.json", "0.9 of"])
        result = self.run_cli("compare a.json b.json --fail-below 0.95 --json")
        verdict = parse(result.stdout)
        self.assertEqual((result.returncode, len(verdict["failures"]) > 0), (INTERNAL, True))

    def test_runs_of_one_card_pass_the_gate_and_a_slower_card_fails(self):
        def lowered(path, factor, applies):
            report = self.checked(path.read_text())
            for result in filter(applies, report["results"]):
                result["samples"] = [sample * factor for sample in result["samples"]]
            self.write("slow.json", json.dumps(report).encode())
            return "slow.json --fail-below 0.95"

        def on_gpu(result):
            return result["backend"].endswith("-core")

        repeats = sorted((ROOT / "tests/bench/repeats").glob("*.json"))
        self.assertEqual(len(repeats), 3)
        for first, second in itertools.permutations(repeats, 2):
            self.succeeds("compare --brief --fail-below 0.95", first, second)
        for factor, applies, phrase in [
            (0.9, on_gpu, "on device"),
            (0.9, lambda r: on_gpu(r) and r["mode"] == "host", "the mean rate (GPU, host to host)"),
            (
                0.9,
                lambda r: (r["scheme"], r["operation"], r["mode"]) == ("ctru-768", "decaps", "device"),
                "decaps",
            ),
            (0.4, lambda r: r["backend"] == "amx", "CPU: amx"),
        ]:
            self.fails(INTERNAL, "compare", repeats[0], lowered(repeats[2], factor, applies), saying=phrase)

    def test_gate_does_not_pass_for_lack_of_results(self):
        self.save("b.json", results=[])
        self.fails(INTERNAL, "compare a.json b.json --fail-below 0.1", saying="missing")
        self.fails(INTERNAL, "compare b.json a.json --fail-below 0.1", saying="no results")
        self.save("b.json", partial=True)
        self.fails(INTERNAL, "compare a.json b.json --fail-below 0.1", saying="interrupted")
        self.fails(INTERNAL, "compare b.json a.json --fail-below 0.1", saying="b.json: it was interrupted")
        self.save("b.json", change=lambda report: report["results"][0].update(verified=False))
        self.fails(INTERNAL, "compare a.json b.json --fail-below 0.1", saying="wrong outputs")
        self.fails(USAGE, "compare a.json --fail-below 0.1", saying="baseline")
        self.fails(USAGE, "compare a.json a.json --fail-below 0", saying="above 0")

    def test_versions_do_not_mix(self):
        self.save("b.json", workload_version=2)
        self.fails(
            BAD_INPUT,
            "compare a.json b.json --html p.html",
            saying=["workload version 1", "b.json has workload version 2"],
        )
        self.save("b.json", suite="primitives", results=[])
        self.fails(BAD_INPUT, "compare a.json b.json", saying="b.json measures primitives")
        self.save("b.json", schema_version=2)
        self.fails(BAD_INPUT, "compare b.json", saying="schema_version")

    def test_stored_results_of_the_same_suite_are_added(self):
        labels = [
            row["label"] for row in parse(self.succeeds("compare --with-stored --json --brief"))["ranking"]
        ]
        self.assertEqual(labels, ["NVIDIA H200 (stored)"])
        primitives = ROOT / "tests/promises/release-0.1/results/primitives-h100.json"
        runs = parse(self.succeeds("compare --with-stored --json --brief", primitives))["runs"]
        self.assertEqual(["results/primitives/" in run["file"] for run in runs], [False, True])
        self.succeeds("compare a.json a.json --with-stored --fail-below 0.95")
        self.fails(USAGE, "compare a.json --with-stored --fail-below 0.95", saying="needs a baseline")
        self.fails(USAGE, "compare", saying="--with-stored")

    def test_a_user_s_references_are_shown_and_checked(self):
        figure = {"work": "w", "scheme": "Kyber-768", "hardware": "RTX 5090", "against": {"mode": "device"}}
        figure["ops_per_second"] = {"encaps": 33_140_600}

        def save(**changes):
            works = {"w": {"name": "<Our paper>", "source": "doi:10/x"}}
            self.write("refs.json", json.dumps({"works": works, "figures": [figure | changes]}).encode())

        save()
        line = ("compare --references refs.json", ROOT / "tests/bench/release-0.1/h100.json")
        self.assertRegex(
            self.succeeds(*line, "--brief").decode(),
            r"<Our paper>\n.*\nKyber-768 +encaps +RTX 5090 +device +33.1 M .*x\n",
        )
        self.assertIn(b"&#60;Our paper&#62; (doi:10/x)", self.succeeds(*line, "--html -"))
        svg = self.succeeds(*line, "--scheme ml-kem-768 --operation encaps --svg -")
        self.assertIn("<Our paper> on RTX 5090 (published Kyber-768)", texts_of(svg))
        for field, value, phrase in [
            ("scheme", "kyber", "scheme or workload"),
            ("work", "other", "work: expected"),
            ("ops_per_second", {"encap": 1}, "encap: expected one of decaps"),
            ("ops_per_second", {"encaps": -1}, "positive"),
            ("ops_per_second", {}, "at least one"),
            ("against", {"mode": "both"}, "unknown mode"),
            ("hardwear", "x", "hardwear: expected"),
        ]:
            save(**{field: value})
            self.fails(BAD_INPUT, *line, saying=["refs.json: figure 1: ", phrase])

    def test_bad_files(self):
        self.fails(INPUT_OUTPUT, "compare absent.json", saying="absent.json")
        for field, value in [
            ("samples", []),
            ("ops_per_second", 0),
            ("batch", -1),
            ("backend", "abacus"),
            ("keys", 3),
        ]:
            with self.subTest(field):
                self.save(
                    "b.json", change=lambda report, f=field, v=value: report["results"][1].update({f: v})
                )
                self.fails(BAD_INPUT, "compare b.json", saying="b.json: result 2")
        for text in [b"", b"[]", b"secret-looking text", self.read("a.json")[:-9]]:
            self.write("b.json", text)
            self.assertNotIn("secret", self.fails(BAD_INPUT, "compare b.json", saying="b.json"))

    def test_files_as_people_save_them(self):
        expected = parse(self.succeeds("compare a.json --json"))["rows"]
        text = json.dumps(parse(self.read("a.json")), indent=1).replace("\n", "\r\n")
        for encoding in ["utf-8-sig", "utf-16"]:
            self.assertEqual(
                parse(self.succeeds("compare - --json", input=text.encode(encoding)))["rows"], expected
            )

    def test_a_label_keeps_its_characters_in_any_encoding(self):
        label = "Z\u00fcrich \u673a\u623f \U0001f680"
        report = parse(self.read("a.json")) | {"label": label}
        for indent, encoding in itertools.product([None, 1], ["utf-8", "utf-16-le", "utf-16-be"]):
            text = ("\ufeff" + json.dumps(report, indent=indent, ensure_ascii=False)).encode(encoding)
            self.assertEqual(parse(self.succeeds("compare - --json", input=text))["runs"][0]["name"], label)

    def test_whole_numbers_may_have_a_point_and_an_error_has_its_place(self):
        text = self.read("a.json")
        with_points = json.dumps(json.loads(text, parse_int=float)).encode()
        self.assertEqual(*(self.succeeds("compare - --json", input=each) for each in (text, with_points)))
        self.fails(BAD_INPUT, "compare -", input=b'{\n "a": 1,\n}', saying="line 3, column 1: expected JSON")
        self.fails(BAD_INPUT, "compare -", input=b"", saying="empty")

    def test_json_that_would_take_long_or_much_memory_is_refused(self):
        def repeated(item, count):
            return b"[" + b",".join([item] * count) + b"]"

        for text, limit in [
            (b'{"results":' + repeated(b"{}", 170_000) + b"}", "100,000 items in a list"),
            (json.dumps(dict.fromkeys(range(60_000), 0)).encode(), "256 fields in an object"),
            (repeated(repeated(b"0", 100_000), 21), "2,000,000 values"),
            (b"\n" * 2**21 + b"x", "1,048,576 bytes"),
            (b'"' + b"x" * 2**21, "1,048,576 bytes"),
        ]:
            self.fails(BAD_INPUT, "compare -", input=text, saying="expected at most " + limit)
        result = parse(self.read("a.json"))["results"][0]
        for results, limit in [
            ([result | {"scheme": str(i)} for i in range(1001)], "1,000 sweeps"),
            ([result | {"scheme": "x" * 65}], "64 bytes"),
        ]:
            self.save("b.json", results=results)
            self.fails(BAD_INPUT, "compare b.json", saying="expected at most " + limit)

    def test_no_control_character_reaches_the_terminal(self):
        name = os.fsdecode(b"\x1b[2J\x9b\xc2\x9b.json")
        self.save(name, label="\x1b\x7f\x9b\u202e")
        for flags in ("", "--json", "--html -", "--svg -"):
            self.assertNotRegex(self.succeeds("compare", name, flags).decode(), "[\x1b\x7f\x9b\u202e]")
        self.assertEqual(
            parse(self.succeeds("compare --json", name))["runs"][0]["name"], "\x1b\x7f\x9b\u202e"
        )

    def test_an_input_is_never_overwritten(self):
        before = self.contents()
        self.assertNotEqual(self.run_cli("compare a.json --html a.json --force").returncode, 0)
        self.assertEqual(self.contents(), before)

    def test_the_page_needs_nothing_else_and_its_charts_can_be_saved(self):
        page = self.succeeds("compare a.json a.json --html -").decode()
        self.assertNotRegex(page, r"<script|<link|<img|src=|url\(|@import|href=\"(?!data:)|[\" ]-?nan\b")
        drawn = re.findall(r"<svg .*?</svg>\n", page, re.DOTALL)
        saved = [urllib.parse.unquote(link) for link in re.findall(r'href="data:[^,]*,([^"]*)"', page)]
        self.assertEqual(drawn, saved)
        words = {text for svg in saved for text in texts_of(svg)}
        self.assertLessEqual({"batch size", "decaps, on device"}, words)

    def test_text_from_files_stays_text(self):
        label = "<b>&\"'\033"

        def rename(report):
            report["system"]["cpu"] = label
            for result in report["results"]:
                result["scheme"] = label

        self.save("b.json", change=rename, label=label)
        self.assertNotIn(b"\033", self.succeeds("compare b.json --html p.html --svg p.svg"))
        page = self.read("p.html").decode()
        self.assertNotIn("<b>&", page)
        self.assertIn(label[:-1], html.unescape(page))
        self.assertIn(label[:-1] + " ", texts_of(self.read("p.svg")))

    def test_a_run_without_results_still_gives_a_page(self):
        self.save("b.json", results=[])
        self.assertIn(b"is not ranked", self.succeeds("compare b.json b.json --html -"))
        self.fails(BAD_INPUT, "compare b.json --svg p.svg", saying="no results")


if __name__ == "__main__":
    main()
