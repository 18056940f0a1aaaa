"""Defaults for the options, in the metadata of Cargo.toml."""
import json

import harness
from harness import CLEAN, ENVRACE, RACES, REPORTER, TROUBLE
from reported import SOURCE

PACKAGE = '[package]\nname = "{}"\nversion = "0.1.0"\n[lib]\npath = "lib.rs"\n'


class Settings(harness.Scenario):
    def setUp(self):
        super().setUp()
        harness.require("cargo")
        self.suite = [harness.build(SOURCE), "--test-threads=1"]
        self.member = self.folder / "member"
        self.member.mkdir()
        self.settings()

    def settings(self, workspace="", package="", newline="\n", start=""):
        for path, text in (
                (self.folder, '[workspace]\nmembers = ["member"]\n'
                 + (workspace and f"[workspace.metadata.envrace]\n{workspace}\n")),
                (self.member, PACKAGE.format("member")
                 + (package and f"[package.metadata.envrace]\n{package}\n"))):
            (path / "Cargo.toml").write_bytes((start + text.replace("\n", newline)).encode())

    def envrace(self, *arguments, env=None, **options):
        return self.call([ENVRACE, *arguments], env={"CARGO_TARGET_DIR": None, **(env or {})},
                         **options)

    def test_settings_serve_each_command_from_any_folder(self):
        self.settings('baseline = "accepted"\ntrace = "target/e/t.bin"\nno-confirm = true\n'
                      'budget = 30', newline="\r\n", start="\ufeff")
        self.assert_status(self.envrace("--write-baseline", "accepted", *self.suite), CLEAN)
        self.assertTrue((self.folder / "target/e/t.bin").exists())
        self.assert_status(self.envrace(*self.suite, cwd=self.member), CLEAN)
        self.assert_status(self.envrace("pack", cwd=self.member), CLEAN)
        self.assert_status(self.call([REPORTER], env={"CARGO_TARGET_DIR": None}), CLEAN)
        self.assert_status(self.envrace("report", "target/e/t.bin", env={"ENVRACE_SETTINGS": "0"}),
                           RACES)
        self.assertEqual([*self.folder.rglob("trace.bin"), *self.folder.rglob("Cargo.lock")], [])

    def test_flags_beat_the_package_which_beats_the_workspace(self):
        self.envrace("--no-confirm", "--write-baseline", "member/all", *self.suite)
        self.envrace("--trace", "idle.bin", "--write-baseline", "none", "true")
        self.settings('format = "junit"\ntrace = "trace.bin"',
                      'format = "json"\nbaseline = ["all"]')
        self.assertIn("<testsuite", self.envrace("report").stdout)
        inside = self.envrace("report", cwd=self.member)
        self.assertEqual((inside.status, json.loads(inside.stdout)["findings"]), (CLEAN, []))
        flagged = self.envrace("report", "--form", "sarif", "--baseline=../none", cwd=self.member)
        self.assertEqual((flagged.status, json.loads(flagged.stdout)["version"]), (RACES, "2.1.0"))
        self.assertIn("other: ", self.envrace("report", env={"ENVRACE_TRACE": "other"}).stderr)

    def test_the_commands_own_options_are_not_flags(self):
        self.settings('format = "json"\noutput = "out.json"\nno-confirm = true')
        self.assert_status(self.envrace(*self.suite, "--format", "terse"), RACES)
        written = (self.folder / "out.json").read_text()
        self.assertTrue(json.loads(written)["findings"])
        self.assertIn("<testsuite", self.envrace("report", "--format=junit").stdout)
        self.assertEqual((self.folder / "out.json").read_text(), written)
        self.settings("budget = 'soon'")
        self.assertIn("'soon'", self.envrace("why", "a_test", "true", "--budget=1").stderr)

    def test_several_outputs_go_where_cargo_builds(self):
        self.settings('format = ["text", "junit"]\noutput = ["-", "target/e/report"]\n'
                      'no-confirm = true')
        elsewhere = {"CARGO_TARGET_DIR": self.folder / "elsewhere"}
        result = self.envrace(*self.suite, env=elsewhere)
        self.assertRegex(result.stdout, r"race \w+: APP_SOCKET")
        self.assertIn("<testsuite", (self.folder / "elsewhere/e/report").read_text())
        self.assertNotIn("warning", self.envrace("report", "--output", "mine").stderr)
        self.assertRegex((self.folder / "mine").read_text(), r"race \w+: APP_SOCKET")

    def test_pruning_takes_the_place_of_the_baseline_setting(self):
        self.settings('baseline = "accepted"\nno-confirm = true')
        self.envrace("--write-baseline", "accepted", *self.suite)
        self.envrace("--trace", "idle.bin", "--write-baseline", "none", "true")
        self.assert_status(self.envrace("report", "--prune-baseline", "accepted"), CLEAN)
        self.assert_status(self.envrace("report", "--prune-baseline", "none"), RACES)

    def test_each_mistake_is_named(self):
        for text, cause in (("fail_on = 'race'", r"unknown setting `fail_on`.* fail-on,"),
                            ("base = 'x'", "unknown setting `base`"),
                            ("verbose = 'yes'", "`verbose` takes true or false"),
                            ("baseline = [1]", "`baseline` takes a path"),
                            ("trace = ['a']", "`trace` takes a path"),
                            ("write-baseline = 'x'", "`write-baseline` cannot be a setting"),
                            ("budget = 'soon'", "'soon'\n.*Cargo.toml added --budget=soon"),
                            ("budget = ", "cannot read the settings in .*Cargo.toml.*failed")):
            with self.subTest(text):
                self.settings(text)
                result = self.envrace("touch", "ran")
                self.assert_status(result, TROUBLE)
                self.assertRegex(result.stderr, cause)
                self.assertFalse((self.folder / "ran").exists())
        self.assert_status(self.envrace("run", "--help"), CLEAN)

    def test_cargo_is_needed_only_where_there_are_settings(self):
        no_cargo = {"PATH": self.member, "CARGO": None}
        self.assert_status(self.envrace("--no-confirm", *self.suite, env=no_cargo), RACES)
        self.settings("verbose = true")
        result = self.envrace("report", env=no_cargo)
        self.assert_status(result, TROUBLE)
        self.assertIn("cannot run `cargo metadata`", result.stderr)

    def test_a_setting_reaches_only_the_commands_that_it_suits(self):
        """`fix` cures accepted races too, and neither a patch nor an audit is the report."""
        self.settings('baseline = "b"\noutput = "o"\nformat = "json"\nsequential = true\njobs = 1')
        for subcommand, added in (
                ("run", "--baseline=b --output=o --format=json --sequential --jobs=1"),
                ("fix", "--sequential --jobs=1"), ("why", "--sequential --jobs=1"),
                ("audit", "--sequential"), ("pack", "")):
            complaint = self.envrace(subcommand).stderr
            self.assertEqual(complaint.partition("Cargo.toml added")[2].strip(), added, subcommand)

    def test_the_ending_of_an_output_flag_beats_the_format_setting(self):
        self.settings('format = "sarif"\nno-confirm = true')
        self.envrace("--output", "page.html", *self.suite)
        self.assertIn("<html", (self.folder / "page.html").read_text())
        self.envrace("report", "--output", "upload.json")
        self.assertEqual(json.loads((self.folder / "upload.json").read_text())["version"], "2.1.0")
