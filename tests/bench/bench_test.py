"""bench and info on the CPU."""

import csv
import io
import itertools
import json
import os
import pty
import re
import shlex
import signal
import socket
import statistics
import time
from collections import UserString
from pathlib import Path

from results import ResultsTest, parse, settings_of
from support import BAD_INPUT, INPUT_OUTPUT, ROOT, TIMEOUT, UNAVAILABLE, USAGE, main

BRIEF = "--backend portable --threads 1 --seconds 0.001"
ONE_POINT = f"{BRIEF} --scheme ctru-768 --operation encaps --keys distinct --batch 2"


class Word(UserString):
    """An argument that is passed whole."""


class Bench(ResultsTest):
    def test_every_combination_is_measured_or_skipped(self):
        report, table = self.bench(
            "--scheme CTRU-768,ml-kem-768 --backend portable --batch 1,5 --threads 1,2 --streams 1,2",
            "--operation keygen,decaps --keys distinct,shared --mode host,device --seconds 0.001",
        )
        tasks = [("keygen", "distinct"), ("decaps", "distinct"), ("decaps", "shared")]
        expected = itertools.product(["ctru-768", "ml-kem-768"], tasks, [1, 5], [1, 2])
        self.assertEqual(
            settings_of(report["results"]),
            sorted((s, o, "portable", "host", k, b, 0, t) for s, (o, k), b, t in expected),
        )
        for result in report["results"]:
            self.assertTrue(result["verified"])
            self.assertAlmostEqual(result["ops_per_second"] / statistics.median(result["samples"]), 1, 4)
            self.assertLessEqual(result["latency_median_seconds"], result["latency_p99_seconds"])
        self.assertEqual(sum("sweep_ops_per_second" in result for result in report["results"]), 6)
        self.assertEqual(
            {skip["reason"] for skip in report["skipped"]},
            {"keygen has no key to share", "device mode needs a GPU back end"},
        )
        self.assertEqual((report["scores"], report["modified"]), ([], True))
        self.assertIn("No score: flags or a file changed the preset", table)

    def test_comparisons_lead_with_the_same_run(self):
        report, _ = self.bench(
            BRIEF, "--scheme ctru-768,ml-kem-768 --operation encaps --keys distinct --batch 2"
        )
        ours, theirs = (result["ops_per_second"] for result in report["results"])
        first, *others = report["comparisons"]
        self.assertEqual((first["kind"], first["reference"]["scheme"]), ("same-run", "ml-kem-768"))
        self.assertAlmostEqual(first["ratio"], ours / theirs, 3)
        self.assertEqual({other["kind"] for other in others} - {"libcrypto"}, {"published", "measured"})
        self.assertIn("kyber-768", {other["reference"]["scheme"] for other in others})

    def test_resident_keys_and_ordinary_memory_work_on_the_cpu(self):
        report, _ = self.bench(BRIEF, "--scheme ctru-768 --keys resident --mode host,pageable --batch 9")
        self.assertEqual(
            settings_of(report["results"], "operation", "mode", "keys", "verified"),
            sorted(
                itertools.product(["keygen", "encaps", "decaps"], ["host", "pageable"], ["resident"], [True])
            ),
        )

    def test_papers_ends_with_every_published_figure(self):
        report, table = self.bench(
            "--preset papers", BRIEF, "--scheme ctru-prime-761 --operation encaps --batch 2"
        )
        figures = parse((ROOT / "presets/references.json").read_text())["figures"]
        for figure in figures:
            if figure["kind"] == "published" and "scheme" in figure:
                for operation in figure["ops_per_second"]:
                    self.assertRegex(table, f"{figure['scheme']} +{operation} +{figure['hardware']} ")
        ratio = re.search(r"761 +encaps +Core i9-14900K +portable +59.0 k .* ([\d.]+)x\n", table)[1]
        self.assertAlmostEqual(float(ratio) * 58954 / report["results"][0]["ops_per_second"], 1, delta=0.06)

    def test_sustained_holds_the_scored_work_for_the_seconds_given(self):
        report, table = self.bench("--preset sustained --backend cpu --batch 1 --seconds 0.5 --html p.html")
        held = report["sustained"]
        self.assertEqual((len(report["best"]), report["scores"], held["processor"]), (9, [], "cpu"))
        self.assertGreater(held["rounds"][-1]["seconds"], 0.499)
        self.assertAlmostEqual(
            held["last_over_first"], held["last_ops_per_second"] / held["first_ops_per_second"], 3
        )
        self.assertIn("last over first", table)
        self.assertIn(b"Rate over time", self.read("p.html"))
        self.write("r.json", json.dumps(report).encode())
        (row,) = parse(self.succeeds("compare r.json --json"))["ranking"]
        self.assertAlmostEqual(row["last_over_first"], held["last_over_first"], 1)

    def test_the_next_command_can_be_pasted(self):
        for name in ("r.json", "it's $HOME; `x`.json"):
            result = self.run_cli("bench", ONE_POINT, "--force", Path(f"--output={name}"))
            program, *words = shlex.split(result.stderr.decode().splitlines()[-1])
            self.assertEqual((program, words[1]), ("ctrugpu", name))
            self.assertIn(b"Ranking", self.succeeds(*map(Word, words), "--force"))

    def test_recorded_settings_repeat_the_run_but_get_no_score(self):
        first, _ = self.bench(ONE_POINT)
        self.write("mine.json", json.dumps(first["settings"]).encode())
        again, _ = self.bench("--preset", self.folder / "mine.json")
        self.assertEqual(settings_of(again["results"]), settings_of(first["results"]))
        self.assertEqual((again["preset"], again["scores"]), ("mine.json", []))

    def test_nothing_names_the_machine_or_its_user(self):
        report, _ = self.bench(ONE_POINT, env=os.environ | {"USER": "a-user", "HOME": "/home/a-user"})
        words = set(json.dumps(report["system"]).replace('"', " ").split())
        self.assertNotIn(socket.gethostname(), words)
        self.assertNotRegex(json.dumps(report), f"a-user|{self.folder.name}")

    def test_a_point_beyond_memory_is_skipped(self):
        report, table = self.bench(ONE_POINT, f"--batch {2**40}")
        self.assertEqual(settings_of(report["results"], "batch"), [(2,)])
        self.assertEqual(settings_of(report["skipped"], "batch"), [(2**40,)])
        self.assertIn("host memory", table)

    def test_a_run_with_no_point_that_exists_fails(self):
        no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        for flags, code in {
            "--scheme ctru-768 --mode device": UNAVAILABLE,
            f"{BRIEF} --operation keygen --keys shared": USAGE,
            "primitives --workload cyclic --backend portable --size 761": USAGE,
        }.items():
            result = self.run_cli("bench", flags, env=no_gpu)
            self.assertEqual((result.returncode, self.checked(result.stdout)["results"]), (code, []))
            self.assertIn(b"ctrugpu: nothing to measure: ", result.stderr)

    def test_a_named_gpu_must_be_there(self):
        for command in ("bench", "selftest"):
            self.fails(UNAVAILABLE, command, "--device 99", saying="--device 99")

    def test_a_slow_winner_still_gets_enough_samples_for_a_verdict(self):
        report, _ = self.bench(BRIEF, "--scheme ctru-prime-653 --operation keygen --batch 4 --json")
        self.assertEqual([len(result["samples"]) for result in report["results"]], [6])

    def test_files_and_label(self):
        label = '=1+1, "µ"\033[2J'
        result = self.run_cli("bench", ONE_POINT, "--output r.json --csv r.csv --label", Path(label))
        self.assertEqual((result.returncode, result.stdout), (0, b""))
        self.assertNotIn(b"\033", result.stderr)
        report = self.checked(self.read("r.json"))
        self.assertEqual(report["label"], label)
        (row,) = csv.DictReader(io.StringIO(self.read("r.csv").decode()))
        self.assertEqual(row["label"], '\'=1+1, "µ" [2J')
        self.assertEqual(float(row["ops_per_second"]), report["results"][0]["ops_per_second"])

        self.assertNotEqual(self.run_cli("bench", ONE_POINT, "--output r.json").returncode, 0)
        self.assertEqual(parse(self.read("r.json")), report)
        self.succeeds("bench", ONE_POINT, "--output r.json --force --label", Path(os.fsdecode(b"\xff")))
        self.assertEqual(parse(self.read("r.json"))["label"], "\ufffd")

    def test_ctrl_c_and_a_hang_up_keep_the_finished_runs_and_points(self):
        sweep = {"scheme": ["ctru-768"], "backend": ["portable"], "threads": [1], "batch": [1]}
        self.write(
            "p.json", json.dumps({"seconds": 0.001, "sustain_seconds": 100, "sweeps": [sweep]}).encode()
        )
        for number in (signal.SIGINT, signal.SIGHUP):
            screen, terminal = pty.openpty()
            process = self.start(
                "bench --preset p.json --runs 2 --output r.json --force",
                stderr=terminal,
                preexec_fn=lambda n=number: signal.signal(n, signal.SIG_DFL),
            )
            os.close(terminal)
            # Half a second of its own processor time is well past the three points.
            ticks = os.sysconf("SC_CLK_TCK") // 2
            stat = Path(f"/proc/{process.pid}/stat")
            while process.poll() is None and int(stat.read_text().rpartition(")")[2].split()[11]) < ticks:
                time.sleep(0.02)
            os.close(screen)  # from now on, writing to the terminal fails
            process.send_signal(number)
            self.assertEqual(process.wait(TIMEOUT), -number)
            report = self.checked(self.read("r-1.json"))
            self.assertEqual((report["partial"], len(report["results"]), report["scores"]), (True, 3, []))
            self.assertEqual(set(self.contents()), {"p.json", "r-1.json"})

    def test_a_terminal_gets_the_table_and_the_json_is_saved(self):
        for count in (1, 2):
            code, shown = self.on_terminal("bench", ONE_POINT)
            self.assertEqual((code, len(self.contents())), (0, count))
            self.assertIn(b"Kyber", shown)
            self.assertNotIn(b"schema_version", shown)
            name = re.search(rb"Saved the results as (\S+)", shown)[1].decode()
            self.assertEqual(len(self.checked(self.read(name))["results"]), 1)
        for flags in ("--json", "--output -"):
            self.assertIn(b'"schema_version"', self.on_terminal("bench", ONE_POINT, flags)[1])
        self.assertEqual(len(self.contents()), 2)

    def test_runs_are_numbered_and_merge(self):
        self.succeeds("bench", ONE_POINT, "--runs 3 -o r.json --csv r.csv --html r.html")
        names = [f"r-{n}.json" for n in (1, 2, 3)]
        self.assertEqual(set(self.contents()), {*names, "r-1.csv", "r-2.csv", "r-3.csv", "r.html"})
        self.assertEqual(
            [row["runs"] for row in parse(self.succeeds("compare --json", *names))["ranking"]], [3]
        )
        self.assertIn(b"3 runs", self.read("r.html"))
        (self.folder / "r-1.json").unlink()
        self.assertNotEqual(self.run_cli("bench", ONE_POINT, "--runs 2 -o r.json").returncode, 0)
        self.assertNotIn("r-1.json", self.contents())
        self.fails(USAGE, "bench --runs 2", saying="--output")

    def test_batch_sizes_take_suffixes(self):
        report, _ = self.bench(ONE_POINT, "--batch 1k,1Ki,1000000M,1048576Mi")
        self.assertEqual(report["settings"]["sweeps"][0]["batch"], [2, 1000, 1024, 10**12, 2**40])

    def test_the_csv_keeps_its_columns(self):
        self.assertEqual(
            self.succeeds("bench", ONE_POINT, "-o /dev/null --csv -").decode().splitlines()[0],
            "label,gpu,cpu,scheme,operation,backend,mode,keys,batch,streams,threads,verified,ops_per_second,"
            "spread,stopped,latency_median_seconds,latency_p99_seconds,link_ops_per_second,bound,"
            "share_of_bound,throttled,watts,ops_per_joule,workload_version,partial",
        )

    def test_a_terminal_shows_a_bar_and_the_time_left(self):
        code, shown = self.on_terminal("bench", ONE_POINT.replace("0.001", "0.4"), "--batch 3 -o /dev/null")
        self.assertEqual(code, 0)
        self.assertRegex(shown, rb"of 3 points.* s left \[#+\.*\]")

    def test_bad_flags(self):
        for flags, phrase in {
            "--scheme ctru-786": "did you mean ctru-768",
            "--operation sign": "keygen, encaps, decaps",
            "--backend fast": "unknown back end",
            "--mode both": "unknown mode",
            "--keys one": "distinct, shared",
            "--batch 0": "from 1 to",
            "--batch 1.5k": "whole number",
            "--batch 1kB": "whole number",
            "--batch 18446744073709552M": "whole number",
            "--runs 0": "1 to 100",
            "--streams 65": "from 1 to 64",
            "--seconds 0": "seconds",
            "--preset fastest": "unknown preset",
        }.items():
            with self.subTest(flags):
                self.fails(USAGE, "bench -o r.json", flags, saying=phrase)
        self.fails(UNAVAILABLE, "bench -o r.json --backend portable,gpu --device 99", saying="unavailable")

    def test_bad_presets(self):
        self.fails(INPUT_OUTPUT, "bench --preset absent.json", saying="absent.json")
        for text, phrase in {
            "{": "syntax error",
            "[" * 100_000: "nested",
            '{"seconds": 1e999}': "too large",
            '{"seconds": 1, "sweeps": [], "sweep": []}': "sweep: expected",
            '{"seconds": 1, "sweeps": [{"batch": [-1]}]}': "batch: expected a whole number",
            '{"seconds": 1, "sweeps": [{"scheme": "all", "batch": [1]}]}': "scheme: expected a list",
            '{"seconds": 1, "sweeps": [{"scheme": ["all"]}]}': "batch",
        }.items():
            with self.subTest(phrase):
                self.write("p.json", text.encode())
                self.fails(BAD_INPUT, "bench --preset p.json", saying=["p.json", phrase])

    def test_an_error_in_a_preset_names_the_sweep_and_the_field(self):
        good = {"scheme": ["ctru-768"], "batch": [1]}
        for code, field, value in [
            *((BAD_INPUT, field, ["other"]) for field in ("backend", "mode", "keys", "batch", "batches")),
            *((BAD_INPUT, field, [0]) for field in ("batch", "streams", "threads", "scheme")),
            *((USAGE, field, ["other"]) for field in ("scheme", "operation", "size")),
        ]:
            with self.subTest(field=field, value=value):
                sweeps = [{"workload": ["all"], "batch": [1]}, good, good | {field: value}]
                self.write("p.json", json.dumps({"seconds": 1, "sweeps": sweeps}).encode())
                self.fails(code, "bench --preset p.json", saying=f"p.json: sweep 3: {field}: ")
        self.assertNotIn(
            "p.json", self.fails(USAGE, "bench --preset p.json --operation typed", saying="typed")
        )

    def test_a_card_that_will_not_be_measured_is_named_first(self):
        line = "bench --preset quick --scheme ml-kem-512 --operation encaps --batch 1 --seconds 0.001"
        hidden = {"CUDA_VISIBLE_DEVICES": "", "LD_LIBRARY_PATH": os.environ["CTRUGPU_FAKE_NVML"]}
        said = self.run_cli(line, env=os.environ | hidden).stderr
        self.assertTrue(
            said.startswith(b"ctrugpu: measuring the CPU only, and not this machine's Fake GeForce")
        )
        self.assertNotIn(b"CPU only", self.run_cli(line, "--backend cpu", env=os.environ | hidden).stderr)


class Info(ResultsTest):
    def test_sizes_are_those_of_real_keys(self):
        for scheme in parse(self.succeeds("info --json"))["schemes"]:
            self.succeeds(
                f"keygen --scheme {scheme['name']} --format raw --public-key p --secret-key s --force"
            )
            self.assertEqual(
                (len(self.read("p")), len(self.read("s"))),
                (scheme["public_key_bytes"], scheme["secret_key_bytes"]),
            )

    def test_what_is_unavailable_has_a_reason(self):
        hidden = {"env": os.environ | {"CUDA_VISIBLE_DEVICES": ""}}
        info = parse(self.succeeds("info --json", **hidden))
        backends = {backend["name"]: backend for backend in info["backends"]}
        self.assertEqual(backends["portable"], {"name": "portable", "available": True})
        self.assertEqual((backends["tensor-core"]["available"], info["devices"]), (False, []))
        text = self.succeeds("info", **hidden)
        self.assert_fits_terminal(text)
        self.assertIn(backends["tensor-core"]["reason"], " ".join(text.decode().split()))


if __name__ == "__main__":
    main()
