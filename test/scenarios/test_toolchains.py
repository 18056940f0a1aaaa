"""Older Rust versions, other layouts of a cargo project, and what is not supported."""
import os
import re
import shutil
from pathlib import Path

import harness
from example import CARGO_TEST, Example
from harness import ENVRACE, INCOMPLETE

SUITE = "toolchains/suite.rs"
WRITER = "configuration_loader::changes_under_the_mutex"
READER = "configuration_loader::reads_with_no_lock"


class Toolchain:
    version = None

    def setUp(self):
        super().setUp()
        self.bin = Path.home() / ".cache" / "envrace" / f"rust-{self.version}" / "bin"
        harness.require(self.bin / "rustc")

    def suite(self, profile="debug", source=SUITE):
        return harness.build(source, profile, compiler=str(self.bin / "rustc"))

    def test_race_is_proved_under_the_usual_id_and_its_twins_are_quiet(self):
        self.record([harness.build(SUITE), "--test-threads=1"], check=True)
        [usual] = self.report().findings
        for profile in harness.PROFILES:
            command = [self.suite(profile), "--test-threads=1"]
            report = self.envrace_run(command)
            self.assertEqual((report.summary(), report.suspects, report.blind_spots),
                             ([("value", "RACY_PORT")], [], []), str(report))
            [finding] = report.findings
            self.assertEqual((finding["id"], finding["fails"], harness.tests_of(finding)),
                             (usual["id"], True, {WRITER, READER}))
            self.assertEqual(harness.locks_of(finding), {"configuration_loader::ENV_LOCK"})
            self.assertIn(f"---- {READER} ", self.replay(finding["id"], command).stdout)
            self.assert_clean(self.envrace_run([self.suite(profile), "--skip", READER]))

    def test_walks_and_relative_paths_are_blamed_after_controls(self):
        for profile in harness.PROFILES:
            command = [self.suite(profile, "toolchains/unnamed_reads.rs"), "--test-threads=1"]
            report = self.envrace_run(command)
            failing = {finding["variable"]: finding["failing_tests"]
                       for finding in report.findings}
            self.assertEqual(failing, {"APP_MODE": ["racy_walk"], "<cwd>": ["racy_look"]},
                             str(report))
            self.assert_clean(self.envrace_run([*command, "--skip", "racy"]))

    def test_names_are_those_that_the_binary_lists(self):
        listed = re.findall(r"(?m)^(.*): test$", self.call([self.suite(), "--list"]).stdout)
        self.record([self.suite(), "--test-threads=4"])
        recorded = re.findall(r'"test": *"([^"]*)"', self.report("--variables").text)
        self.assertEqual((set(recorded), len(listed)), (set(listed), 5))

    def test_doctor_tries_it_through_its_own_cargo(self):
        path = f"{self.bin}{os.pathsep}{os.environ['PATH']}"
        result = self.call([ENVRACE, "doctor"], check=True,
                           env={"PATH": path, "RUSTC": None, "CARGO": None})
        self.assertRegex(result.stdout, rf"ok .*with rustc {self.version}\.\d+, a race .* proved")


class Oldest(Toolchain, harness.Scenario):
    version = "1.70"


class Between(Toolchain, harness.Scenario):
    version = "1.85"


class Unsupported(harness.Scenario):
    def assert_refused(self, report, reason):
        self.assertEqual((report.summary(), report.status), ([], INCOMPLETE), str(report))
        self.assertRegex("\n".join(report.blind_spots), reason)

    def test_name_that_cannot_be_read_whole(self):
        source = self.folder / "long.rs"
        source.write_text(f"#[test] fn {'x' * 1024}() {{}}\n#[test] fn {'y' * 1023}() {{}}\n")
        suite = harness.compile_to(self.folder / "long", source)
        self.assert_refused(self.envrace_run([suite]), 'only as far as "x+"')
        self.assert_clean(self.envrace_run([suite, "y"]))

    def test_tests_on_the_main_thread(self):
        """Where they run before Rust 1.70, and in any version when no thread can be had."""
        for profile in harness.PROFILES:
            report = self.envrace_run([harness.build(SUITE, profile)],
                                      env={"RUST_MIN_STACK": str(1 << 60)})
            self.assertIn("5 passed", report.result.stdout)
            self.assert_refused(report, "ran tests that cannot be told apart")

    def test_names_that_are_not_those_listed(self):
        if harness.DARWIN:
            harness.skip("the subject replaces a function of Linux")
        suite = harness.build("toolchains/renamed.rs")
        self.assert_clean(self.envrace_run([suite]))
        renaming = {"RENAME": "1"}
        reason = "lists the test reads_under_the_lock, but none was recorded"
        self.assert_refused(self.envrace_run([suite], env=renaming), reason)
        self.assert_refused(self.report(), reason)


class Layouts(Example):
    def users_files(self, report):
        return {Path(frame["file"]).name for access in self.the_race(report)["accesses"]
                for frame in access["stack"] if frame.get("user")}

    def test_crate_keeps_its_lines_in_a_folder_of_any_name(self):
        for name in ("registry", "googletest", "library/std"):
            self.copy_example(self.folder / name)
            report = self.envrace_run(CARGO_TEST, "--no-confirm", cwd=self.folder / name,
                                      env={"CARGO_TARGET_DIR": self.folder / "out" / name})
            self.assertEqual(self.users_files(report), {"config.rs", "runner.rs", "server.rs"})

    def test_path_dependency_is_the_users_and_a_vendored_one_is_not(self):
        crate = self.folder / "vendor" / "settings"
        (crate / "src").mkdir(parents=True)
        (crate / "Cargo.toml").write_text('[package]\nname = "settings"\nversion = "1.0.0"\n')
        shutil.move(self.folder / "src" / "config.rs", crate / "src" / "lib.rs")
        (self.folder / "src" / "config.rs").write_text("pub use settings::socket_path;\n")
        with open(self.folder / "Cargo.toml", "a") as manifest:
            manifest.write('[dependencies]\nsettings = { path = "vendor/settings" }\n')
        self.record(CARGO_TEST, check=True)
        self.assertIn("lib.rs", self.users_files(self.report()))
        (crate / ".cargo-checksum.json").write_text('{"files":{}}')
        self.assertEqual(self.users_files(self.report()), {"runner.rs", "server.rs"})

    def test_cargos_layout_with_no_deps_folder(self):
        """A test named like a build tool is checked, and an untraced one is missed aloud."""
        (self.folder / "tests").mkdir()
        shutil.copy(harness.SUBJECTS / SUITE, self.folder / "tests" / "cargo.rs")
        (self.folder / "build.rs").write_text("fn main() {}\n")
        layout = {"RUSTC_BOOTSTRAP": "1", "CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT": "true"}
        report = self.envrace_run([*CARGO_TEST, "--test", "cargo"], env=layout)
        if "/deps/" in report.result.stderr:
            harness.skip("this cargo is too old to have the new layout")
        self.assertEqual((report.summary(), report.blind_spots), ([("value", "RACY_PORT")], []),
                         str(report))

        script = f'"$0" configuration_loader::changes && env -u {harness.PRELOAD} "$0"'
        [binary] = re.findall(r"Running .* \((.*)\)", report.result.stderr)
        shutil.copy(self.folder / binary, self.folder / "any name")
        report = self.envrace_run(["bash", "-c", script, self.folder / "any name"])
        self.assert_status(report, INCOMPLETE)
        self.assertRegex(report.blind_spots[0], "the test binary .*any name ran untraced")
