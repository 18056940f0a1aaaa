"""`envrace run` and `envrace replay` around cargo."""
import os
import re

import harness
from example import CARGO_TEST, READER, WRITER, Example

DOCTESTS = '''
/// ```
/// assert!(std::env::var_os("APP_DOC").is_none());
/// unsafe { std::env::set_var("APP_DOC", "first") };
/// ```
///
/// ```
/// assert!(std::env::var_os("APP_DOC").is_none());
/// unsafe { std::env::set_var("APP_DOC", "second") };
/// ```
pub fn documented() {}
'''


class Running(Example):
    def test_short_forms(self):
        path = f"{harness.BUILD}{os.pathsep}{os.environ['PATH']}"
        for command in (["envrace", *CARGO_TEST], ["cargo", "envrace", *CARGO_TEST[1:]]):
            result = self.call(command, env={"PATH": path})
            self.assert_status(result, harness.RACES)
            self.assertRegex(result.stdout, r"(?s)test result: ok\..*APP_SOCKET.*confirmed")

    def test_cargo_envrace_why_supplies_the_command(self):
        path = f"{harness.BUILD}{os.pathsep}{os.environ['PATH']}"
        result = self.call(["cargo", "envrace", "why", "uses_default_socket"], env={"PATH": path})
        self.assert_status(result, harness.RACES)
        self.assertIn("it reads APP_SOCKET", result.stdout)

    def test_filter_that_leaves_one_party_is_clean(self):
        self.assert_clean(self.envrace_run([*CARGO_TEST, "server::"]))
        self.assert_clean(self.envrace_run([*CARGO_TEST, "--", "--skip", "runner::"]))

    def test_compile_error_keeps_cargos_status(self):
        self.edit("src/config.rs", "pub fn", "pub fun")
        result = self.call([harness.ENVRACE, *CARGO_TEST])
        self.assert_status(result, 101)
        self.assertNotIn("no races", result.output.lower())

    def test_runner_from_the_environment(self):
        version = self.call(["rustc", "-vV"], check=True).stdout
        target = re.search(r"host: (\S+)", version)[1].upper().replace("-", "_")
        self.check_runner({f"CARGO_TARGET_{target}_RUNNER": self.folder / "runner.sh"})

    def test_runner_from_the_configuration(self):
        (self.folder / ".cargo").mkdir()
        (self.folder / ".cargo" / "config.toml").write_text(
            "[target.'cfg(unix)']\nrunner = './runner.sh'\n")
        self.check_runner({})

    def check_runner(self, variables):
        """The tests need what the runner exports, in the recording and in every rerun."""
        runner = self.folder / "runner.sh"
        runner.write_text('#!/bin/sh\nexport FROM_RUNNER=1\nexec "$@"\n')
        runner.chmod(0o755)
        self.edit("src/server.rs", "    assert_eq!",
                  '    std::env::var("FROM_RUNNER").unwrap();\n    assert_eq!')
        report = self.envrace_run(CARGO_TEST, env=variables)
        self.assertIn("2 passed", report.result.stdout)
        self.assertEqual(self.the_race(report)["evidence"], "confirmed")

    def test_doctests_keep_a_process_each(self):
        self.edit("Cargo.toml", '"2021"', '"2024"')
        self.edit("Cargo.toml", "doctest = false", "")
        (self.folder / "src" / "lib.rs").write_text(DOCTESTS)
        report = self.envrace_run([*CARGO_TEST, "--doc"])
        self.assertIn("2 passed", report.result.stdout)
        self.assert_clean(report)

    def test_nextest_works_and_says_why_it_finds_little(self):
        harness.require("cargo-nextest")
        result = self.call([harness.ENVRACE, "cargo", "nextest", "run", "--offline"])
        self.assert_status(result, harness.CLEAN)
        self.assertIn("2 passed", result.stderr)
        self.assertRegex(result.stdout, "(?s)nextest.*process|process.*nextest")


class Replaying(Example):
    def setUp(self):
        super().setUp()
        self.race_id = self.the_race(self.envrace_run(CARGO_TEST))["id"]

    def test_fails_until_the_fix_then_names_the_lock(self):
        recorded = self.trace.read_bytes()
        for threads in ("1", None, "16"):
            failed = self.replay(self.race_id, CARGO_TEST, env={"RUST_TEST_THREADS": threads})
            self.assert_status(failed, 101)
            self.assertIn(f"---- {READER} ", failed.stdout)
        self.fix_with_the_lock()
        passed = self.replay(self.race_id, CARGO_TEST)
        self.assert_status(passed, 0)
        self.assertIn("2 passed", passed.stdout)
        self.assertIn("runner::ENV_LOCK", passed.output)
        self.assertTrue(self.trace.read_bytes() == recorded, "replay changed the trace")

    def test_says_when_the_access_is_gone(self):
        self.edit("src/server.rs", "socket_path()", '"/run/app.sock"')
        passed = self.replay(self.race_id, CARGO_TEST)
        self.assert_status(passed, 0)
        self.assertRegex(passed.output, "gone|no longer")

    def test_still_fails_after_a_fix_with_the_wrong_lock(self):
        self.edit("src/server.rs", "    assert_eq!",
                  "    static OWN: std::sync::Mutex<()> = std::sync::Mutex::new(());\n"
                  "    let _guard = OWN.lock().unwrap();\n    assert_eq!")
        self.assert_status(self.replay(self.race_id, CARGO_TEST), 101)

    def test_narrows_the_binary_to_the_parties(self):
        self.edit("src/server.rs", "#[test]", "#[test]\nfn bystander() {}\n\n#[test]")
        failed = self.replay(self.race_id, CARGO_TEST)
        self.assertIn(f"test {WRITER} ... ok", failed.stdout)
        self.assertNotIn("bystander", failed.stdout)

    def test_unknown_id_is_refused(self):
        unknown = "000000" if self.race_id != "000000" else "111111"
        refused = self.replay(unknown, CARGO_TEST)
        self.assert_status(refused, harness.TROUBLE)
        self.assertIn(unknown, refused.stderr)
        self.assertNotIn("test result", refused.stdout)
