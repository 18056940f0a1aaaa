"""A project whose cargo configuration asks for one test thread is checked as with --sequential."""
import os
import shutil
from pathlib import Path

import harness

MANIFEST = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
ONE = '[env]\nRUST_TEST_THREADS = "1"\n'
FOUR = ONE.replace("1", "4")
FORCED = '[env]\nRUST_TEST_THREADS = { force = true, value = "1" }\n'
CONFIG = "app/.cargo/config.toml"
TEST = ["cargo", "test", "-q", "mode"]
REASON = "sets RUST_TEST_THREADS to 1, so the suite is checked as with --sequential"
SUGGESTION = "if they always do, --sequential"


class Project(harness.Scenario):
    def setUp(self):
        super().setUp()
        harness.require("cargo")
        self.app = self.folder / "home" / "work" / "app"
        self.write("app/Cargo.toml", MANIFEST)
        self.write("app/src/lib.rs", (harness.SUBJECTS / "run/one_at_a_time.rs").read_text())
        self.env = {"HOME": self.folder / "home", "CARGO_HOME": None, "CARGO_TARGET_DIR": None,
                    "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", Path.home() / ".rustup"),
                    "ENVRACE_TRACE": self.trace}

    def write(self, name, text):
        path = self.app.parent / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def call(self, command, env=None, **options):
        return super().call(command, **{"cwd": self.app, "env": {**self.env, **(env or {})},
                                        **options})

    def treatment(self, report):
        """Whether MODE is a race, and what is said of --sequential."""
        text = self.call([harness.REPORTER]).stdout
        said = [name for name, words in (("reason", REASON), ("suggestion", SUGGESTION))
                if words in text]
        races = report.findings + report.suspects
        return ["race"] * any(race["variable"] == "MODE" for race in races) + said

    def treatment_under(self, files, command=TEST, **options):
        paths = [self.write(name, text) for name, text in files.items()]
        report = self.envrace_run(command, "--no-confirm", **options)
        self.assertIn("running 2 tests", report.result.stdout, str(report))
        for path in paths:
            path.unlink()
        return self.treatment(report)


class Configuration(Project):
    def test_each_way_to_write_it(self):
        for files in (
                {CONFIG: ONE},
                {CONFIG: FORCED},
                {CONFIG: "env.RUST_TEST_THREADS='1'"},
                {CONFIG: 'env = { A = "#", "RUST_TEST_THREADS" = """1""" }\n'},
                {CONFIG: '[env.RUST_TEST_THREADS]\nforce = true # or "4"\nvalue = "1"\n'},
                {CONFIG: '[env]\nA.value = "4"\nRUST_TEST_THREADS.value = "1"\n'},
                {CONFIG: "\ufeff# it's serial\r\n[ env ]\r\n# RUST_TEST_THREADS = '4'\r\n"
                         "A = 'C:\\'\r\nRUST_TEST_THREADS\t=\t'1' # always\r\n"},
                {CONFIG: '[alias]\nt = [\n"test", "\\"[",\n]\n' + ONE},
                {"app/.cargo/config": ONE, CONFIG: FOUR},
                {".cargo/config.toml": ONE, CONFIG: '[env]\nOTHER = "4"\n'},
                {".cargo/config.toml": FOUR, CONFIG: ONE}):
            with self.subTest(files):
                self.assertEqual(self.treatment_under(files), ["reason"])

    def test_precedence_is_cargos(self):
        four, one = {"RUST_TEST_THREADS": "4"}, {"RUST_TEST_THREADS": "1"}
        for files, arguments, env, expected in (
                ({CONFIG: ONE}, [], four, ["race"]),
                ({CONFIG: FORCED}, [], four, ["reason"]),
                ({CONFIG: ONE}, [], one, ["reason"]),
                ({CONFIG: FORCED}, ["--", "--test-threads=4"], {}, ["race"]),
                ({CONFIG: ONE}, ["--", "--test-threads", "4"], {}, ["race"]),
                ({CONFIG: ONE}, ["--", "--test-threads=1"], {}, ["reason"]),
                ({CONFIG: ONE}, ["--config", 'env.RUST_TEST_THREADS="4"'], {}, ["race"]),
                ({".cargo/config.toml": ONE, CONFIG: FOUR}, [], {}, ["race"])):
            with self.subTest((files, arguments, env)):
                self.assertEqual(self.treatment_under(files, TEST + arguments, env=env), expected)

    def test_one_thread_that_the_project_does_not_promise(self):
        one = {"RUST_TEST_THREADS": "1"}
        for files, arguments, env in (
                ({}, ["--", "--test-threads=1"], {}),
                ({}, [], one),
                ({"../.cargo/config.toml": ONE}, [], {}),
                ({".cargo/config.toml": ONE}, [], {"CARGO_HOME": self.app.parent / ".cargo"}),
                ({".cargo/config.toml": ONE, CONFIG: FOUR}, [], one),
                ({CONFIG: '[env]\n# RUST_TEST_THREADS = "1"\nA = "RUST_TEST_THREADS"\n'}, [], one),
                ({CONFIG: '[env]\n[other]\nRUST_TEST_THREADS = "1"\n'}, [], one)):
            with self.subTest((files, arguments, env)):
                self.assertEqual(self.treatment_under(files, TEST + arguments, env=env),
                                 ["race", "suggestion"])

    def test_the_folder_is_the_one_that_cargo_starts_in(self):
        inside = ["sh", "-c", "cd app && " + " ".join(TEST)]
        self.assertEqual(self.treatment_under({CONFIG: ONE}, inside, cwd=self.app.parent),
                         ["reason"])
        outside = [*TEST, "--manifest-path", "app/Cargo.toml", "--", "--test-threads=1"]
        self.assertEqual(self.treatment_under({CONFIG: ONE}, outside, cwd=self.app.parent),
                         ["race", "suggestion"])

    def test_cargos_home_may_be_in_the_checkout(self):
        self.assertEqual(
            self.treatment_under({CONFIG: ONE}, env={"CARGO_HOME": self.app / ".cargo"}),
            ["reason"])

    def test_the_flag_is_mentioned_only_where_it_helps(self):
        serial = ["cargo", "test", "-q", "--", "--test-threads=1"]
        for tests, options, race in (("level", ["--sequential"], ("leak", "LEVEL")),
                                     ("own_threads", [], ("value", "SHARED"))):
            report = self.envrace_run([*serial, tests], *options)
            self.assertEqual((report.summary(), self.treatment(report)), ([race], []))
        self.write(CONFIG, ONE)
        self.assertEqual(self.treatment(self.envrace_run(TEST, "--sequential")), [])


class Commands(Project):
    def setUp(self):
        super().setUp()
        self.write(CONFIG, ONE)

    def test_a_trace_remembers_it(self):
        report = self.envrace_run([*TEST, "--", "level"])
        self.assertEqual(report.summary(), [("leak", "LEVEL")])
        self.assertIn(f".cargo/config.toml {REASON}", report.json["notes"])
        shutil.rmtree(self.app / ".cargo")
        self.assertEqual(self.report().json, report.json)
        self.assertEqual(self.report("--sequential", self.trace).findings, report.findings)

    def test_a_bare_recording_is_judged_alike_and_packed_with_it(self):
        self.record(TEST, check=True)
        self.assertEqual(self.treatment(self.report()), ["reason"])
        self.call([harness.ENVRACE, "pack"], check=True)
        shutil.rmtree(self.app / ".cargo")
        self.assertEqual(self.treatment(self.report()), ["reason"])

    def test_every_command_says_so_once(self):
        for command in ([harness.ENVRACE, "why", "mode_is_read", "--", *TEST],
                        [harness.ENVRACE, "fix", "--", *TEST],
                        [harness.BUILD / "cargo-envrace", "envrace", *TEST[1:]],
                        [harness.ENVRACE, "init", "--", *TEST]):
            with self.subTest(command):
                result = self.call(command, check=True)
                self.assertEqual(result.output.count(REASON), 1, str(result))
                self.assertNotIn(SUGGESTION, result.output)
