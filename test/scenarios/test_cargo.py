"""The main job, on a crate that cargo builds: record `cargo test`, then report."""
import os
import shutil

import harness
from example import CARGO_TEST, READER, WRITER, Example


def places_of(finding):
    return {(os.path.basename(frame["file"]), frame["line"]) for access in finding["accesses"]
            for frame in access["stack"] if (frame.get("file") or "").endswith(".rs")}


class Recording(Example):
    def test_one_passing_run_names_variable_tests_lines_and_lock(self):
        self.record(CARGO_TEST, check=True)
        report = self.report()
        finding = self.the_race(report)
        self.assertTrue(report.complete)
        self.assertLessEqual({("runner.rs", 9), ("config.rs", 2), ("server.rs", 5)},
                             places_of(finding))
        text = self.call([harness.REPORTER, "trace.bin"])
        self.assert_status(text, harness.RACES)
        for part in ("APP_SOCKET", WRITER, READER, "src/runner.rs:9", "src/config.rs:2",
                     "runner::ENV_LOCK", f"envrace replay {finding['id']}"):
            self.assertIn(part, text.stdout)
        self.assertNotIn("/rustc/", text.stdout)

    def test_release_build_names_tests_and_lock(self):
        self.record([*CARGO_TEST, "--release"], check=True)
        self.assertIn("runner::ENV_LOCK", " ".join(harness.locks_of(self.the_race(self.report()))))

    def test_libunwind_gives_the_same_lines(self):
        self.record(CARGO_TEST, check=True)
        usual = self.the_race(self.report())
        self.record(CARGO_TEST, env={"ENVRACE_UNWINDER": "libunwind"}, check=True)
        self.assertEqual(places_of(self.the_race(self.report())), places_of(usual))

    def test_relative_preload_reaches_a_workspace_member(self):
        top = self.folder / "work space"
        self.copy_example(top / "member")
        (top / "Cargo.toml").write_text('[workspace]\nresolver = "2"\nmembers = ["member"]\n')
        shutil.copy(harness.LIBRARY, self.folder)
        recorded = self.call(CARGO_TEST, cwd=top, check=True,
                             env={harness.PRELOAD: f"../{harness.LIBRARY.name}"})
        self.assertNotIn("cannot be preloaded", recorded.stderr)
        self.the_race(self.report(top / "trace.bin"))
        self.assertFalse((top / "member" / "trace.bin").exists())

    def test_later_commands_with_the_preload_exported_keep_the_trace(self):
        self.record(CARGO_TEST, check=True)
        for _ in range(3):
            self.record(["ls"], check=True)
            self.record(["cargo", "--version"], check=True)
            self.the_race(self.report(env={harness.PRELOAD: harness.LIBRARY}))

    def test_record_fix_record_is_clean(self):
        self.record(CARGO_TEST, check=True)
        self.the_race(self.report())
        self.fix_with_the_lock()
        self.record(CARGO_TEST, check=True)
        report = self.report()
        self.assert_clean(report)
        self.assertEqual(report.suspects, [])

    def test_id_survives_moved_lines(self):
        self.record(CARGO_TEST, check=True)
        before = self.the_race(self.report())
        self.edit("src/runner.rs", "#[test]", "\n\n\n#[test]")
        self.record(CARGO_TEST, check=True)
        after = self.the_race(self.report())
        self.assertIn(("runner.rs", 12), places_of(after))
        self.assertEqual(after["id"], before["id"])

    def test_rebuilt_binary_gives_a_warning_and_no_lines(self):
        self.record(CARGO_TEST, check=True)
        self.edit("src/runner.rs", "#[test]", "\n\n\n#[test]")
        self.call([*CARGO_TEST, "--no-run"], check=True)
        self.assert_unplaced("rebuilt")

    def test_deleted_binary_gives_a_warning_and_no_lines(self):
        self.record(CARGO_TEST, check=True)
        shutil.rmtree(self.folder / "target")
        self.assert_unplaced("deleted|missing|gone|no longer|No such file")

    def assert_unplaced(self, cause):
        files = {name for name, _ in places_of(self.the_race(self.report()))}
        self.assertFalse(files & {"runner.rs", "server.rs", "config.rs"})
        text = self.call([harness.REPORTER, "trace.bin"]).output
        self.assertRegex(text, cause)
        self.assertRegex(text, "0x[0-9a-f]+")
