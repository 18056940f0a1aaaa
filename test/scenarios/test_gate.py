"""A required check: what a baseline lets through as a workspace changes, and what it stops."""
import json
import re

import harness
from harness import CLEAN, RACES, TROUBLE
from reported import line_of

SETTINGS = (harness.SUBJECTS / "gate" / "settings.rs").read_text()
NEWCOMER = '#[test]\nfn newcomer() {\n    assert_eq!(socket(), "default", "new");\n}\n'
LOCKING = "let _held = ENV_LOCK.lock();"
BOTH = ["APP_LEVEL", "APP_SOCKET"]


def edited(text, old, new):
    assert old in text, old
    return text.replace(old, new)


def locked_in(text, *tests):
    for test in tests:
        text = edited(text, f"fn {test}() {{", f"fn {test}() {{ {LOCKING}")
    return text


class Workspace(harness.Scenario):
    """Begins with settings.rs as the crate `app`, and both its races accepted."""

    def setUp(self):
        super().setUp()
        harness.require("cargo")
        (self.folder / ".git").mkdir()
        (self.folder / "Cargo.toml").write_text(
            '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n')
        self.baseline = self.folder / "envrace.baseline"
        self.source = self.write("app/src/lib.rs", SETTINGS)
        self.gate(CLEAN, "--write-baseline")
        self.accepted = self.baseline.read_text()
        self.assertEqual(self.listed(), BOTH)

    def write(self, name, text):
        path = self.folder / "crates" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        crate = name.split("/")[0]
        (self.folder / "crates" / crate / "Cargo.toml").write_text(
            f'[package]\nname = "{crate}"\nversion = "0.0.0"\nedition = "2021"\n')
        return path

    def gate(self, status, option="--baseline", cargo=(), options=(), threads=1):
        """Tests that run side by side may fail by the races themselves, hence one thread."""
        report = self.envrace_run(
            ["cargo", "test", "--offline", "--tests", *cargo], option, self.baseline, *options,
            env={"RUST_TEST_THREADS": str(threads), "CARGO_TARGET_DIR": self.folder / "target",
                 "RUSTFLAGS": "-Awarnings"})
        self.assertEqual(report.status, status, str(report) + "\n".join(report.json["notes"]))
        return report

    def listed(self, key="variable"):
        return [race[key] for race in json.loads(self.baseline.read_text())["races"]]

    def assert_noted(self, report, text):
        self.assertIn(text, "\n".join(report.json["notes"]))

    def assert_points_at(self, marker):
        line = line_of(marker, self.source)
        reporter = [harness.REPORTER, "--baseline", self.baseline, "--format"]
        self.assertRegex(self.call([*reporter, "github"]).stdout,
                         f"^::error file=crates/app/src/lib.rs,line={line},")
        [result] = json.loads(self.call([*reporter, "sarif"]).stdout)["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["region"]["startLine"], line)


class Regressions(Workspace):
    def test_a_newcomer_is_pointed_at_in_its_own_test(self):
        self.source.write_text(SETTINGS + NEWCOMER)
        self.assert_noted(self.gate(RACES), "but newcomer is new to it")
        self.assert_points_at('"new"')

        sets_mode = 'env::set_var("APP_MODE", "1"); env::remove_var("APP_MODE");'
        reads_mode = 'env::var("APP_MODE").unwrap_or("default".into())'
        self.source.write_text(edited(SETTINGS, '"high");', f'"high"); {sets_mode}')
                               + edited(NEWCOMER, "socket()", reads_mode))
        self.assertEqual(self.gate(RACES).summary(), [("value", "APP_MODE")])
        self.assert_points_at('"new"')

    def test_a_listed_test_loses_its_lock(self):
        for guard, test, marker in (("_reading", "careful_socket_reader", '"careful"'),
                                    ("_writing", "overrides_socket", '"elsewhere"')):
            self.source.write_text(edited(SETTINGS, f"let {guard} = ENV_LOCK.lock();", ""))
            report = self.gate(RACES)
            self.assertEqual(report.summary(), [("value", "APP_SOCKET")])
            self.assert_noted(report, f"{test} no longer holds ENV_LOCK")
            self.assert_points_at(marker)
            self.gate(RACES, threads=8)

    def test_a_latent_race_starts_to_fail_a_test(self):
        self.assertEqual(self.listed("outcome"), ["latent", "fails"])
        self.source.write_text(edited(SETTINGS, 'println!("{level:?}")', "assert!(level.is_err())"))
        report = self.gate(RACES)
        self.assertEqual(report.summary(), [("value", "APP_LEVEL")])
        self.assert_noted(report, "it was latent and now fails logs_level")
        self.assert_points_at("let level =")
        self.gate(harness.INCOMPLETE, options=("--budget", "0"))

    def test_the_same_race_in_a_second_crate(self):
        self.write("twin/src/lib.rs", SETTINGS)
        for cargo in ((), ("-p", "twin")):
            report = self.gate(RACES, cargo=cargo)
            self.assertEqual(report.summary(), [("value", variable) for variable in BOTH])
            self.assertEqual(["/twin-" in race["program"] for race in report.findings], [True] * 2)
            self.assert_noted(report, "is in twin, and the baseline lists APP_SOCKET only for app")

    def test_the_same_race_in_a_second_crates_test_of_the_same_name(self):
        self.write("app/tests/settings.rs", SETTINGS)
        self.gate(CLEAN, "--write-baseline")
        self.write("twin/src/lib.rs", "")
        self.write("twin/tests/settings.rs", SETTINGS)
        self.assert_noted(self.gate(RACES), "is in settings of twin")

    def test_a_rename_makes_room_for_one_test_only(self):
        self.source.write_text(edited(SETTINGS, "first_socket_reader", "first_reader") + NEWCOMER)
        self.assert_noted(self.gate(RACES), "but newcomer is new to it")

    def test_a_filtered_test_leaves_no_room(self):
        self.source.write_text(SETTINGS + NEWCOMER)
        self.gate(RACES, cargo=("--", "--skip", "first"))


class HarmlessChanges(Workspace):
    def test_renamed_and_moved_tests(self):
        renamed = re.sub(r"fn (\w+_(socket|reader|level))\(", r"fn checks_\1(", SETTINGS)
        self.source.write_text(renamed)
        self.assert_noted(self.gate(CLEAN), "taken as renamed or moved")
        self.source.write_text("mod inner;\n")
        self.write("app/src/inner.rs", SETTINGS)
        self.gate(CLEAN)
        self.source.write_text("")
        self.write("app/tests/moved.rs", SETTINGS)
        self.gate(CLEAN)

        self.gate(CLEAN, "--prune-baseline")
        self.assertEqual(self.listed("program"), ["moved", "moved"])
        self.assertEqual(self.gate(CLEAN).json["notes"], [])

    def test_a_partial_fix_passes_and_once_pruned_cannot_be_undone(self):
        self.source.write_text(locked_in(SETTINGS, "first_socket_reader"))
        self.gate(CLEAN)
        self.gate(CLEAN, "--prune-baseline")
        self.source.write_text(SETTINGS)
        self.assert_noted(self.gate(RACES), "first_socket_reader no longer holds ENV_LOCK")


class Rewriting(Workspace):
    def test_a_filtered_run_keeps_the_other_entries(self):
        for option in ("--write-baseline", "--prune-baseline"):
            for words in (["level"], ["overrides", "second"], ["nothing_matches"]):
                report = self.gate(CLEAN, option, cargo=("--", *words))
                self.assertEqual(self.baseline.read_text(), self.accepted, words)
        self.assert_noted(report, "kept baseline entries")
        self.write("other/src/lib.rs", "#[test]\nfn passes() {}\n")
        self.gate(CLEAN, "--write-baseline", cargo=("-p", "other"))
        self.assertEqual(self.baseline.read_text(), self.accepted)

    def test_pruning_drops_what_is_fixed_and_accepts_nothing(self):
        self.source.write_text(locked_in(SETTINGS, "raises_level", "logs_level") + NEWCOMER)
        report = self.gate(RACES, "--prune-baseline")
        self.assert_noted(report, "(APP_LEVEL) is fixed, and was dropped")
        self.assertEqual(json.loads(self.baseline.read_text())["races"],
                         json.loads(self.accepted)["races"][1:])
        self.assert_status(self.call([harness.REPORTER, "--prune-baseline", "absent"]), TROUBLE)
        self.assert_status(self.call([harness.REPORTER, "--prune-baseline", self.baseline,
                                      "--write-baseline", self.baseline]), TROUBLE)

    def test_a_deleted_tests_entry_is_dropped_and_peoples_keys_stay(self):
        noted = json.loads(self.accepted)
        noted["owner"] = noted["races"][1]["ticket"] = "OPS-7"
        self.baseline.write_text(json.dumps(noted))
        self.source.write_text(SETTINGS[:SETTINGS.index("#[test]\nfn logs_level")])
        self.gate(CLEAN, "--prune-baseline")
        self.assertEqual(json.loads(self.baseline.read_text()),
                         {**noted, "races": noted["races"][1:]})


class Unchanged(harness.Scenario):
    def assert_steady(self, suite, options, listed, thread_counts):
        written = self.envrace_run([suite, "--test-threads=1"], *options, "--write-baseline=known")
        self.assertEqual([race["variable"] for race in written.json["accepted"]], listed)
        for seed, threads in enumerate(thread_counts):
            order = [f"--test-threads={threads}", "-Zunstable-options", f"--shuffle-seed={seed}"]
            report = self.envrace_run([suite, *order], *options, "--baseline", "known",
                                      env={"RUSTC_BOOTSTRAP": "1"})
            self.assert_status(report, CLEAN)
            self.assertNotRegex(" ".join(report.json["notes"]), "baseline")

    def test_a_harmless_first_caller_at_any_thread_count(self):
        suite, counts = harness.build("gate/first_caller.rs"), (1, 1, 2, 5, 16)
        self.assert_steady(suite, [], [], counts)
        self.assert_steady(suite, ["--no-confirm", "--fail-on=suspect"], ["APP_LOG"], counts)

    def test_a_failing_first_caller_in_any_order(self):
        suite = harness.build("gate/first_caller.rs", flags=("--cfg=strict",))
        self.assert_steady(suite, [], ["APP_LOG"], [1] * 6)
