"""`envrace fix`: the printed patch, what is left alone, and what is taken back."""
import json
import os
import signal

import harness
import journal
from fixing import CARGO_TEST, LOCK, RACE, Project, body_of, files_in, locked, once_patched
from harness import CLEAN, RACES, TROUBLE

IS_PATCHED = 'include_str!("lib.rs").contains(concat!("_env", "_lock"))'
REFUSES_PATCH = f'const _: () = assert!(include_str!("more.rs").len() < {len(RACE) + 30}, "grew");'


class Printing(Project):
    def test_the_patch_is_for_git_apply_and_no_file_changes(self):
        harness.require("git")
        self.call(["git", "init", "-q"], cwd=self.folder, check=True)
        self.write(RACE.replace("\n", "\r\n").rstrip())
        printed = self.call([harness.BUILD / "cargo-envrace", "envrace", "fix", "--lib", "--budget",
                             "60", "--", "--test-threads=1"])
        self.assert_says(printed, RACES, "meant to cure 1 of 1 race")
        self.assert_untouched()
        self.assertTrue(printed.stdout.startswith("diff --git a/my crate/src/lib.rs "))

        saved = self.fix("--output", self.folder / "env.patch")
        self.assertEqual(saved.stdout, "")
        self.assertEqual((self.folder / "env.patch").read_bytes().decode(), printed.stdout)
        self.call(["git", "apply", self.folder / "env.patch"], check=True)
        self.assertEqual([self.first_line("reads"), self.first_line("writes")], [LOCK, LOCK])
        again = self.fix()
        self.assert_says(again, CLEAN, "nothing to change")
        self.assertEqual(again.stdout, "")

    def test_settings_apply_but_never_skip_the_proof(self):
        with open(self.crate / "Cargo.toml", "a") as manifest:
            manifest.write('[package.metadata.envrace]\nfail-on = "failing"\nno-confirm = true\n'
                           'output = "report.txt"\n')
        self.write(RACE + RACE.replace("MODE", "TONE").replace("reads", "glances")
                   .replace("writes", "hums").replace("assert!", "let _ = "))
        self.assert_status(self.fix("--apply"), CLEAN)
        self.assertTrue(self.locks("reads"))
        self.assertFalse(self.locks("glances"))
        self.assertEqual(files_in(self.folder).keys(), self.before.keys())

    def test_bad_usage_is_refused_before_anything_runs(self):
        self.write(RACE)
        for options, command, phrase in (
                ([], [], "no command to run"),
                (["--force"], CARGO_TEST, "--force"),
                (["--output", "missing/env.patch"], CARGO_TEST, "cannot write missing/env.patch"),
                (["--fail-on", "all"], CARGO_TEST, "--fail-on"),
                (["--budget", "soon"], CARGO_TEST, "--budget takes a time"),
                ([], ["no-such-program"], "command not found")):
            with self.subTest(phrase):
                self.assert_says(self.fix(*options, command=command), TROUBLE, phrase)
        self.assertFalse((self.crate / "target").exists())

    def test_a_suite_that_does_not_build_gives_the_commands_status(self):
        self.write(RACE + "fn broken( {}")
        self.assert_says(self.fix("--apply"), 101, "the command fails")
        self.assert_untouched()


class Advice(Project):
    def test_the_report_advises_what_the_patch_does(self):
        self.write((harness.SUBJECTS / "fix/edition_2021/tests/rivals.rs").read_text())
        run = self.call([harness.ENVRACE, "run", "--format=json", "--output=report.json", "--",
                         *CARGO_TEST])
        self.assert_status(run, RACES)
        causes = json.loads((self.crate / "report.json").read_text())["causes"]
        advice = {cause["variables"][0]: cause["fix"]["text"].split(", or ")[0] for cause in causes}
        self.assertEqual(advice["POOL"],
                         "merge functions::in_cell::env_lock() and functions::lazy::ENV_LOCK into "
                         "functions::plain::lock_env(), and hold that in has_no_pool")
        self.assertEqual(advice["TINT"], "replace the GATE in hidden::with_tint with one static "
                                         "Mutex that all can name, and hold that in has_no_tint")
        self.assertEqual(advice["LAYER"], "hold one static Mutex in both sets_layer and holds_both "
                                          "(before any other lock)")
        self.assertIn("take late::ENV_LOCK just once in looks_before_it_locks,", advice["PITCH"])
        self.assertIn("just once in changes_down and changes_up,", advice["GEAR"])
        self.assertEqual({site["test"].split("::")[-1] for cause in causes
                          for site in cause["fix"]["sites"] if site["need"] == "lock"},
                         locked(self.fix()) - {"changes_down", "changes_up", "drops_its_guard"})


class LeavingAlone(Project):
    def test_a_test_that_an_exported_macro_writes(self):
        self.write(RACE + """
#[macro_export]
macro_rules! check {
    ($name:ident) => {
        #[test]
        fn $name() {
            assert!(std::env::var_os("TONE").is_none());
        }
    };
}
check!(generated);

#[test]
fn sets_tone() {
    std::env::set_var("TONE", "low");
    std::env::remove_var("TONE");
}
""")
        self.assert_says(self.fix("--apply"), RACES, "the function of generated was not found",
                         "by hand: ", "1 race is left")
        self.assertTrue(self.locks("writes"))
        self.assertFalse(self.locks("sets_tone"))

    def test_what_no_lock_cures(self):
        self.write(RACE + (harness.SUBJECTS / "run" / "beyond_locks.rs").read_text())
        result = self.fix("--apply")
        self.assert_says(result, RACES)
        for variable, reason in (("ROOT", "read once"), ("JOURNAL", "after its test has ended"),
                                 ("UNCHECKED", "what another leaves behind"),
                                 ("VERBOSE", "set once for the whole suite")):
            self.assertRegex(result.stderr, f"left alone: .*{variable}.*\n.*{reason}")
        self.assertRegex(result.stderr, "JOURNAL.*\n.*\n  by hand: join the thread")
        self.assertRegex(result.stderr, r"UNCHECKED.*\n.*\n  by hand: set \w*UNCHECKED in")
        self.assertNotRegex(result.stderr, "by hand: hold")
        self.assertTrue(self.locks("writes"))
        self.assertEqual(self.source.read_text().count("let _env_lock"), 2)

    def test_a_thread_that_reads_during_its_test_and_after(self):
        self.write("""
use std::{env, sync::mpsc, sync::Mutex, thread};
static READER: Mutex<Option<(mpsc::Sender<()>, thread::JoinHandle<()>)>> = Mutex::new(None);

#[test]
fn a_starts() {
    let (go, told) = mpsc::channel();
    env::var_os("MODE");
    let reader = thread::spawn(move || drop(told.recv().map(|()| env::var_os("MODE"))));
    *READER.lock().unwrap() = Some((go, reader));
}

#[test]
fn b_writes() {
    env::set_var("MODE", "fast");
    env::remove_var("MODE");
}

#[test]
fn c_lets_it_read() {
    if let Some((go, reader)) = READER.lock().unwrap().take() {
        go.send(()).unwrap();
        reader.join().unwrap();
    }
}
""")
        self.assert_says(self.fix("--apply"), RACES, "by hand: join the thread")
        self.assert_untouched()

    def test_a_file_outside_the_workspace(self):
        (self.folder / "outside.rs").write_text(RACE)
        (self.source.parent / "linked.rs").symlink_to(self.folder / "outside.rs")
        self.write("mod linked;\n")
        self.assert_says(self.fix("--apply"), RACES, "lies outside the workspace")
        self.assert_untouched()

    def test_a_program_that_cargo_did_not_build(self):
        self.write("")
        result = self.fix("--apply", command=[harness.build("cases/race_mktime.c")])
        self.assert_says(result, RACES, "left alone: ", "by hand: ")
        self.assert_untouched()

    def test_sources_that_are_newer_than_the_build(self):
        self.write(RACE)
        self.call([*CARGO_TEST[:4], "--no-run"], check=True)
        binary, = (path for path in self.crate.glob("target/**/subject-*")
                   if path.is_file() and not path.suffix)
        self.write("\n" + RACE)
        self.assert_says(self.fix("--apply", command=[binary, "--test-threads=1"]), TROUBLE,
                         "lib.rs has changed since")
        self.assert_untouched()


class Proving(Project):
    def test_another_round_cures_what_the_first_uncovered(self):
        self.write(RACE + f"""
#[test]
fn reads_late() {{
    assert!(!{IS_PATCHED} || std::env::var_os("MODE").is_none());
}}
""")
        result = self.fix("--apply")
        self.assert_status(result, CLEAN)
        self.assertEqual(result.stderr.count("checking the patched tests"), 2)
        self.assertTrue(self.locks("reads_late"))
        self.assertEqual(self.source.read_text().count("static "), 1)

    def test_a_later_fix_uses_what_an_earlier_has_added(self):
        leak = RACE.replace('    std::env::remove_var("MODE");\n', "")
        self.write(leak)
        self.assert_status(self.fix("--apply"), CLEAN)
        more = leak.replace("MODE", "TONE").replace("reads", "hears").replace("writes", "hums")
        self.source.write_text(self.source.read_text() + more)
        self.assert_status(self.fix("--apply"), CLEAN)
        text = self.source.read_text()
        self.assertEqual(body_of(text, "hums")[:2],
                         [LOCK, 'let _env_saved = restore_var_on_drop("TONE");'])
        self.assertEqual([text.count("static ENV"), text.count("fn restore")], [1, 1])

    def test_a_strict_crate_that_shares_a_file_with_another(self):
        (self.source.parent / "shared.rs").write_text(RACE)
        (self.source.parent / "main.rs").write_text("mod shared;\nfn main() {}\n")
        self.write("#![deny(unused_qualifications)]\nmod shared;\n" + RACE)
        self.assert_status(self.fix("--apply"), CLEAN)
        self.assertEqual(self.first_line("reads"), "let _env_lock = lock_test_env();")
        self.call(["cargo", "test", "--offline", "--bins"], check=True)

    def test_a_flaky_test_vetoes_nothing(self):
        self.write(RACE + journal.INCLUDE + f"""
#[test]
fn fails_once_after_the_patch() {{
    assert!(!{IS_PATCHED} || journal("{journal.Journal(self).path}", "patched") > 0);
}}
""")
        self.assert_says(self.fix("--apply"), CLEAN, "not through the patch")
        self.assertTrue(self.locks("writes"))


class TakingBack(Project):
    def assert_taken_back(self, result, status, *phrases):
        self.assert_says(result, status, "every file is as it was", *phrases)
        self.assert_untouched()

    def test_a_failed_build(self):
        (self.source.parent / "more.rs").write_bytes(RACE.replace("\n", "\r\n").encode())
        (self.source.parent / "more.rs").chmod(0o640)
        self.write(f"mod more;\n{REFUSES_PATCH}")
        self.assert_taken_back(self.fix("--apply"), RACES, "do not build",
                               "grew")
        self.assertEqual((self.source.parent / "more.rs").stat().st_mode & 0o777, 0o640)

    def test_a_broken_test(self):
        line = RACE.count("\n") + 4
        self.write(RACE + f"#[test]\nfn knows_line() {{\n    assert_eq!(line!(), {line});\n}}\n")
        self.assert_taken_back(self.fix("--apply"), RACES,
                               "knows_line fails with the patch and passes without it")
        self.call(CARGO_TEST, check=True)

    def test_a_broken_test_that_was_flaky_before(self):
        self.write(RACE + journal.INCLUDE + f"""
#[test]
fn fails_every_other_time() {{
    assert!(!{IS_PATCHED});
    assert_eq!(journal("{journal.Journal(self).path}", "unpatched") % 2, 0);
}}
""")
        self.assert_taken_back(self.fix("--apply"), RACES, "passes without it at times")

    def test_an_interrupt(self):
        self.write(RACE)
        with self.patched() as fix:
            self.assertTrue(self.locks("writes"))
            os.killpg(fix.pid, signal.SIGINT)
            self.assertIn("every file is as it was", fix.stderr.read())
            self.assertEqual(fix.wait(), 128 + signal.SIGINT)
        self.assert_untouched()

    def test_the_users_own_edit_is_never_overwritten(self):
        self.write(RACE)
        result = self.fix("--apply", command=once_patched("echo '// mine' >>src/lib.rs; exit 1"))
        self.assert_says(result, TROUBLE, "was edited while envrace worked on it")
        self.assertTrue(self.source.read_text().endswith("// mine\n"))


class Deadlock(Project):
    def test_it_is_taken_back(self):
        self.write(f"""
use std::{{env, sync::Barrier}};
static BOTH: Barrier = Barrier::new(2);

// They meet only once they are patched, so that no run of one alone gives the hang away.
fn meet() {{
    if {IS_PATCHED} {{
        BOTH.wait();
    }}
}}

#[test]
fn reads() {{
    meet();
    env::var_os("MODE");
}}

#[test]
fn writes() {{
    meet();
    env::set_var("MODE", "fast");
    env::remove_var("MODE");
}}
""")
        result = self.fix("--apply", command=[*CARGO_TEST[:-1], "--test-threads=2"])
        self.assert_says(result, RACES, "as in a deadlock", "every file is as it was")
        self.assert_untouched()


class OtherBuilds(Project):
    def test_clippy_may_disallow_what_the_patch_calls(self):
        harness.require("cargo-clippy")
        (self.folder / ".clippy.toml").write_text('disallowed-methods = ["std::env::set_var"]\n')
        self.write(RACE.replace("fn writes", "#[allow(clippy::disallowed_methods)]\nfn writes")
                   .replace('    std::env::remove_var("MODE");\n', ""))
        self.assert_status(self.fix("--apply"), CLEAN)
        self.call(["cargo", "clippy", "--offline", "--tests", "--", "-Dwarnings"], check=True)

    def test_std_may_be_a_feature(self):
        with open(self.crate / "Cargo.toml", "a") as manifest:
            manifest.write('[features]\ndefault = ["std"]\nstd = []\n')
        self.source.write_text('#![cfg_attr(not(feature = "std"), no_std)]\n'
                               f'#[cfg(all(test, feature = "std"))]\nmod tests {{{RACE}}}\n')
        self.assert_status(self.fix("--apply"), CLEAN)
        self.call(["cargo", "test", "--offline", "--lib", "--no-default-features"], check=True)
