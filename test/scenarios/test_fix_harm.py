"""`envrace fix` does no harm: not through a leftover, a hang, a failed write or its own death."""
import json
import os
import re
import signal
import subprocess
import sys
import tempfile

import harness
from fixing import CARGO_TEST, RACE, Project, files_in, locked
from harness import CLEAN, RACES, TROUBLE

HARM = harness.SUBJECTS / "harm"
AT_TERMINAL = [sys.executable, "-c",
               "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"]
IS_WATCHED = "std::io::IsTerminal::is_terminal(&std::io::stdout())"
HAS_DEV_TTY = 'std::fs::File::open("/dev/tty").is_ok()'
NOBODY = 65534


def leaves(variable, reader):
    """A test that leaves VARIABLE set, and a later one with the body READER."""
    return f"""
mod {variable.lower()} {{
    #[test]
    fn a_leaves_{variable.lower()}() {{
        std::env::set_var("{variable}", "1");
    }}

    #[test]
    fn b_reads_{variable.lower()}() {{
        let found = std::env::var_os("{variable}");
        {reader}
    }}
}}
"""


def in_modules(template, shapes):
    """TEMPLATE once for each of SHAPES, with its own variable and names and that shape's code."""
    return "".join(
        f"mod {name} {{{template}{extra}\n}}\n".replace("MODE", name.upper() + "_MODE")
        .replace("reads", f"{name}_reads").replace("writes", f"{name}_writes")
        for name, extra in shapes.items())


def restored(printed):
    """The variables that the printed patch puts back."""
    return set(re.findall(r'^\+.*restore_var_on_drop\("(\w+)"\);$', printed.stdout, re.M))


TWO_LEAVE = """
#[test]
fn a_reads() {
    std::env::var_os("MODE");
}

#[test]
fn a_writes() {
    std::env::set_var("MODE", "a");
    assert_eq!(std::env::var("MODE").unwrap(), "a");
}

#[test]
fn b_writes() {
    std::env::set_var("MODE", "b");
}
"""

# The test that fills this cache names no file, but the next one uses what it has found.
KEEPS = """
fn look(path: &std::ffi::OsString) {
    let _ = std::fs::metadata(path);
}

fn kept() -> Option<std::ffi::OsString> {
    static KEPT: std::sync::Mutex<Option<std::ffi::OsString>> = std::sync::Mutex::new(None);
    let mut kept = KEPT.lock().unwrap();
    if kept.is_none() {
        *kept = std::env::var_os("KEPT").or(std::env::var_os("REAL_DB"));
    }
    kept.clone()
}

#[test]
fn z_uses_what_is_kept() {
    kept().inspect(crate::look);
}
"""


class Leftovers(Project):
    def assert_left_alone(self, result, variable, reason):
        self.assertRegex(result.output, f"left alone: .*{variable}.*\n.*{reason}")
        self.assertFalse(self.locks(f"a_leaves_{variable.lower()}"))

    def test_one_that_is_needed_only_at_a_terminal_stays(self):
        self.write((HARM / "terminal_leftover.rs").read_text())
        self.assertEqual(self.fix().stdout, "")
        self.assert_says(self.fix("--apply"), RACES, "does not pass at a terminal")
        self.assert_untouched()
        self.call([*AT_TERMINAL, *CARGO_TEST], check=True)

    def declare_in_package(self):
        """Cargo reads the package's configuration only in that folder."""
        (self.folder / "Cargo.toml").write_text('[workspace]\nmembers = ["my crate"]\n')
        (self.crate / ".cargo").mkdir()
        (self.crate / ".cargo" / "config.toml").write_text('[env]\nPLAIN = "1"\nODD = "2"\n')

    def test_such_a_set_up_brings_no_second_lock(self):
        self.declare_in_package()
        tests = leaves("PLAIN", "assert!(found.is_some());").replace(
            "std::env::set_var", "let _held = crate::LOCK.lock();\n        std::env::set_var")
        self.write(f"#![cfg(test)]\nstatic LOCK: std::sync::Mutex<()> = "
                   f"std::sync::Mutex::new(());\n{tests}")
        result = self.call([harness.ENVRACE, "fix", "--apply", "--", *CARGO_TEST], cwd=self.folder)
        self.assert_status(result, CLEAN)
        patched = (self.crate / "src" / "lib.rs").read_text()
        self.assertEqual((patched.count("::new(())"), patched.count("set_up_env();")), (1, 2))
        self.call([*CARGO_TEST, "b_reads_plain"], cwd=self.folder, check=True)

    def test_one_that_the_package_declares_becomes_a_set_up(self):
        self.declare_in_package()
        needed = f"assert!(found.is_some() || !{IS_WATCHED});"
        for start in [], AT_TERMINAL:
            self.write(leaves("PLAIN", needed) + leaves("ODD", needed))
            result = self.call([*start, harness.ENVRACE, "fix", "--apply", "--", *CARGO_TEST],
                               cwd=self.folder, env={"TERM": "xterm"})
            self.assert_left_alone(result, "ODD", "leaves")
            self.assertNotRegex(result.output, "left alone: PLAIN")
            self.call([*AT_TERMINAL, *CARGO_TEST, "b_reads_plain"], cwd=self.folder, check=True)

    def test_a_fix_at_a_terminal_tries_without_one_too(self):
        self.write(leaves("LOUD", f"assert!(found.is_some() || !{IS_WATCHED});")
                   + leaves("QUIET", f"assert!(found.is_some() || {IS_WATCHED});")
                   + leaves("DETACHED", f"assert!(found.is_some() || {HAS_DEV_TTY});")
                   + leaves("IDLE", "drop(found);"))
        result = self.call([*AT_TERMINAL, harness.ENVRACE, "fix", "--apply", "--", *CARGO_TEST],
                           env={"TERM": "xterm"})
        self.assert_status(result, RACES)
        self.assert_left_alone(result, "LOUD", "leaves")
        self.assert_left_alone(result, "QUIET", "leaves")
        self.assert_left_alone(result, "DETACHED", "does not pass without a terminal")
        self.assertTrue(self.locks("a_leaves_idle"))

    def test_a_test_that_asks_its_terminal_a_question_gets_an_answer(self):
        self.write("#![cfg(test)]\n" + (HARM / "asks_terminal.rs").read_text())
        self.assert_says(self.fix("--apply"), CLEAN, "before the patch")

    def test_a_reader_that_only_a_terminal_shows_is_heard(self):
        self.write(leaves("PROMPT_OFF", f"assert!(found.is_some() || !{HAS_DEV_TTY});")
                   + leaves("PAGER_OFF", "drop(found);") + """
#[test]
fn z_pages() {
    let is_watched = std::io::IsTerminal::is_terminal(&std::io::stdin());
    assert!(!is_watched || std::env::var_os("PAGER_OFF").is_some());
}
""")
        result = self.fix("--apply")
        self.assert_left_alone(result, "PAGER_OFF", "z_pages does not pass at a terminal")
        self.assert_left_alone(result, "PROMPT_OFF", "does not pass at a terminal")

    def test_no_reader_gets_an_inherited_value(self):
        self.write(leaves("DATABASE", "drop(found);")
                   + leaves("TEST_DB",
                            'found.or_else(|| std::env::var_os("REAL_DB").inspect(crate::look));')
                   + leaves("EAGER", 'found.or(std::env::var_os("REAL_DB")).inspect(crate::look);')
                   + leaves("INSIDE", 'found.or(std::env::var_os("REAL_DB"));')
                   .replace("mod inside", "mod u_inside")
                   + leaves("KEPT", "drop(found);").replace('std::env::var_os("KEPT")', "kept()")
                   .replace("mod kept {", "mod v_kept { use super::*;") + KEEPS
                   + leaves("SHELL_DB", 'drop(found); std::process::Command::new("sh")'
                            '.args(["-c", ": ${SHELL_DB:-$REAL_DB}"]).status().unwrap();')
                   .replace("mod shell_db", "mod a_shell")
                   + leaves("UNREAD", "drop(found);").replace("a_leaves", "c_leaves"))
        result = self.fix("--apply", env={"DATABASE": "real", "REAL_DB": "real", "UNREAD": "real"})
        self.assert_left_alone(result, "DATABASE", "would get your own value")
        self.assert_left_alone(result, "TEST_DB", "fall back on your own value of REAL_DB")
        self.assert_left_alone(result, "EAGER", "fall back on your own value of REAL_DB")
        self.assert_left_alone(result, "SHELL_DB", "in a child process")
        self.assert_left_alone(result, "KEPT", "fall back on your own value of REAL_DB")
        self.assertTrue(self.locks("c_leaves_unread"))
        self.assertTrue(self.locks("a_leaves_inside"))

    def test_the_working_folder_is_put_back_unless_a_reader_misuses_it(self):
        (self.crate / "notes").write_text("kept")
        suite = """
#[test]
fn a_leaves_folder() {
    std::env::set_current_dir("src").unwrap();
}

#[test]
fn b_reads_folder() {
    let _ = std::fs::metadata("settings");
    %s
}
"""
        for deed in ('let _ = std::fs::remove_file("notes");',
                     'let _ = std::os::unix::net::UnixStream::connect("/no/such/socket");',
                     'std::process::Command::new("sh").args(["-c", ":"]).status().unwrap();'):
            with self.subTest(deed):
                self.write(suite % deed)
                self.assert_says(self.fix("--apply"), RACES, "left alone: the working folder")
                self.assert_untouched()
        self.write(suite % "")
        self.assert_status(self.fix("--apply"), CLEAN)
        self.assertIn("restore_cwd_on_drop();", self.source.read_text())

    def test_the_report_advises_no_lock_where_one_has_to_stay(self):
        self.write(leaves("DATABASE", "drop(found);") + leaves("IDLE", "drop(found);"))
        run = self.call([harness.ENVRACE, "run", "--format=json", "--output=report.json", "--",
                         *CARGO_TEST], env={"DATABASE": "real"})
        self.assert_status(run, RACES)
        causes = json.loads((self.crate / "report.json").read_text())["causes"]
        advice = {cause["variables"][0]: cause["fix"]["text"] for cause in causes}
        self.assertIn(f"by hand: {advice['DATABASE']}", self.fix(env={"DATABASE": "real"}).stderr)
        self.assertIn("hold one static Mutex", advice["IDLE"])

    def test_a_walk_is_a_way_to_the_users_data_only_with_a_file_or_a_socket(self):
        walks = 'drop(found); let all: Vec<_> = std::env::vars_os().collect(); %s; drop(all);'
        looks = 'std::path::Path::new("/no/such/data").exists()'
        for deed in (looks, f"std::thread::spawn(|| {looks}).join().unwrap()",
                     'let _ = std::os::unix::net::UnixStream::connect("/no/such/socket")',
                     "std::sync::OnceLock::new().get_or_init(|| std::env::vars_os().count())"):
            self.write(leaves("DATA", walks % deed))
            self.assert_left_alone(self.fix("--apply"), "DATA", "any of your own values")
        self.write(leaves("DATA", walks % "assert!(!all.is_empty())"))
        self.assert_status(self.fix("--apply"), CLEAN)
        self.assertTrue(self.locks("b_reads_data"))

    def test_one_that_an_unseen_test_may_read_is_locked_but_stays(self):
        reader = 'fn z() { std::env::var_os("MODE"); }'
        shapes = {"a_inherited": "",
                  "gated": f'#[test] #[cfg(feature = "slow")] {reader}',
                  "ignored": f"#[test] #[ignore] {reader}",
                  "partly": '#[test] fn z() { #[cfg(feature = "slow")] std::env::var("MODE"); }',
                  "unrelated": "#[test] #[ignore] fn z() {}"}
        self.write(in_modules(TWO_LEAVE, shapes))
        printed = self.fix(env={"A_INHERITED_MODE": "real"})
        self.assertEqual(len(locked(printed)), 3 * len(shapes), str(printed))
        self.assertEqual(restored(printed), {"UNRELATED_MODE"})

    def test_writers_are_locked_beside_tests_that_make_no_use_of_an_inherited_value(self):
        shapes = {
            "a_switched": '#[test] fn z() { std::env::var_os("RUN_SLOW_TESTS"); }',
            "child": '#[test] fn z() { std::process::Command::new("true").status().unwrap(); }',
            "saved": """#[test] fn z() {
                let old = std::env::var_os("MODE").unwrap();
                std::env::set_var("MODE", "z");
                std::env::set_var("MODE", old);
            }""",
            "twin": ""}
        self.write(in_modules(TWO_LEAVE, shapes))
        printed = self.fix(env={f"{name.upper()}_MODE": "real" for name in shapes})
        self.assertLessEqual({f"a_{name}_writes" for name in shapes}, locked(printed), str(printed))
        self.assertEqual(restored(printed), {"TWIN_MODE"})

    def test_a_set_up_under_a_flag_is_never_undone(self):
        self.write("""
fn isolate() {
    static DONE: std::sync::Mutex<bool> = std::sync::Mutex::new(false);
    let mut done = DONE.lock().unwrap();
    if !std::mem::replace(&mut *done, true) {
        std::env::set_var("STORE", "scratch");
    }
}

#[test]
fn overrides() {
    isolate();
    let old = std::env::var_os("STORE").unwrap();
    std::env::set_var("STORE", "other");
    std::env::set_var("STORE", old);
}

#[test]
fn uses() {
    isolate();
    assert_eq!(std::env::var("STORE").unwrap(), "scratch");
}
""")
        printed = self.fix(env={"STORE": "real"})
        self.assertEqual(locked(printed), {"overrides", "uses"}, str(printed))
        self.assertEqual(restored(printed), set())

    def test_the_real_home_stays_hidden(self):
        (self.folder / "home").mkdir()
        self.write((HARM / "patch_exposes_real_home.rs").read_text())
        home = os.path.expanduser("~")
        result = self.fix("--apply", env={
            "HOME": self.folder / "home", "TMPDIR": self.folder,
            "CARGO_HOME": os.environ.get("CARGO_HOME", f"{home}/.cargo"),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", f"{home}/.rustup")})
        self.assertIn(result.status, (CLEAN, RACES), str(result))
        self.assertNotIn("checking the patched tests", result.stderr)
        self.assertNotIn("_env_lock", self.source.read_text())

    def test_only_what_was_shown_harmless_is_undone(self):
        self.write(leaves("LATE", "drop(found);")
                   + leaves("EARLY", "drop(found);").replace("a_leaves", "c_leaves"))
        printed = self.fix()
        self.assert_left_alone(printed, "LATE", "--apply tries it")
        self.assertEqual(restored(printed), {"EARLY"})
        filtered = self.fix(command=[*CARGO_TEST, "early"])
        self.assert_says(filtered, RACES, "not every test")
        self.assertEqual(restored(filtered), set())
        self.assert_left_alone(self.fix("--apply", "--budget", "0.001"), "LATE", "did not settle")


class Strays(Project):
    def test_a_lock_is_no_cure_for_a_thread_that_its_test_does_not_wait_for(self):
        read = 'drop(env::var_os("MODE"))'
        write = 'env::set_var("MODE", "slow"); env::remove_var("MODE")'
        pause = "thread::sleep(std::time::Duration::from_millis(30))"
        bodies = {"a_in_time": f"thread::spawn(|| {read}); {pause};",
                  "b_changing": f"thread::spawn(|| {{ {write} }}); {pause};",
                  "joined": f"thread::spawn(|| {read}).join().unwrap();",
                  "scoped": f"thread::scope(|scope| drop(scope.spawn(|| {read})));",
                  "z_cut_off": f"{read}; thread::spawn(|| {{ {pause}; {read} }});"}
        writer = RACE[RACE.index("#[test]\nfn writes"):]
        self.write(in_modules(writer, {
            name: f"use std::{{env, thread}};\n#[test]\nfn reads() {{\n    {body}\n}}"
            for name, body in bodies.items()}))
        result = self.fix("--apply")
        self.assert_status(result, RACES)
        self.assertCountEqual(re.findall(r"left alone: (\w+)_MODE.*\n.*after its test has ended",
                                         result.stderr), ["A_IN_TIME", "B_CHANGING", "Z_CUT_OFF"])
        self.assertEqual([name for name in bodies if self.locks(f"{name}_writes")],
                         ["joined", "scoped"])


class Hangs(Project):
    def test_a_test_that_runs_on_anothers_thread_gets_no_lock(self):
        self.write((HARM / "patch_deadlocks.rs").read_text())
        self.assert_says(self.fix("--apply"), RACES, "may run a_default_mode on another thread")
        self.assert_untouched()

    def test_only_plain_calls_and_namesakes_are_patched(self):
        shapes = {
            "closure": "#[test] fn z() { std::thread::spawn(|| reads()).join().unwrap(); }",
            "helper": "fn help() { reads() }\n"
                      "#[test] fn z() { std::thread::scope(|s| { s.spawn(help); }); }",
            "table": "const ALL: [fn(); 1] = [reads];\n#[test] fn z() { ALL[0](); }",
            "alias": "mod m { use super::reads as other; #[test] fn z() { other(); } }",
            "ignored": "#[test] #[ignore] fn z() { reads(); }",
            "plain": "fn help() { self::reads() }\n#[test]\nfn calls() {\n    help();\n}",
            "imported": "mod m { use super::reads; #[test] fn z() { drop(reads as fn()); } }",
            "namesake": "mod m { pub fn reads(_: u8) {} }\n"
                        "#[test] fn z() { let reads = 1; m::reads(reads); }",
            "field": "struct S { reads: u8 }\n"
                     "#[test] fn y() { (); let S { reads } = S { reads: 1 }; drop(reads); }\n"
                     "#[test] fn z() { match (S { reads: 1 }) { S { reads, .. } => drop(reads) } }",
            "shadowed": "mod m { pub fn reads() {} }\n"
                        "#[test] fn z() { use m::{reads}; assert_eq!(reads(), ()); }",
            "condition": "#[test] fn z() { assert!(!cfg!(reads)); #[cfg(reads)] panic!(); }"}
        self.write(in_modules(RACE, shapes))
        printed = self.fix()
        patched = ("plain", "namesake", "field", "shadowed", "condition")
        self.assertEqual(locked(printed), {"calls", *(f"{name}_{test}" for name in patched
                                                      for test in ("reads", "writes"))},
                         str(printed))
        self.assertIn("fn lock_test_env", printed.stdout)

    def test_the_suites_lock_is_neither_nested_nor_crossed(self):
        writer = RACE.replace("fn writes() {", "fn writes() {\nFIRST\nlet _held = LOCK.lock();")
        lock = "static LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());\n"
        self.source.write_text(
            lock.replace("LOCK", "STORE") + "pub fn store() -> impl Sized { STORE.lock() }\n"
            + "#[cfg(test)]\nmod nested {" + lock + writer.replace("FIRST", "")
            .replace('remove_var("MODE");', 'remove_var("MODE");\nreads();') + "}\n"
            + "#[cfg(test)]\nmod crossed {" + lock + writer.replace("MODE", "TONE")
            .replace("FIRST", "let _store = crate::store();")
            .replace("is_none());", "is_none());\nlet _store = crate::store();") + "}\n")
        printed = self.fix()
        self.assertEqual([printed.stdout.count(f"let _env_lock = {lock}") for lock in
                          ("lock_test_env()", "ENV_LOCK.lock()")], [2, 2], str(printed))

    def test_a_test_that_waits_for_another_gets_no_lock(self):
        template = """
static READY: std::sync::Mutex<bool> = std::sync::Mutex::new(false);
static CHANGED: std::sync::Condvar = std::sync::Condvar::new();

#[test]
fn a_writes() {
    std::env::set_var("MODE", "fast");
    std::env::remove_var("MODE");
    *READY.lock().unwrap() = true;
    CHANGED.notify_all();
}

#[test]
fn b_reads() {
    std::env::var_os("MODE");
    meet();
}
"""
        self.write(in_modules(template, {
            "waits": "fn meet() { drop(CHANGED.wait_while(READY.lock().unwrap(), |is| !*is)); }",
            "expects": "fn meet() { assert!(*READY.lock().unwrap()); }",
            "own": "static ONE: std::sync::Barrier = std::sync::Barrier::new(1);\n"
                   "fn meet() { ONE.wait(); }"}))
        # The budget spares reruns that would have to time out.
        printed = self.fix("--budget", "0.001")
        self.assert_says(printed, RACES, "b_waits_reads does not finish without",
                         "b_expects_reads fails without")
        self.assertEqual(locked(printed), {"a_own_writes", "b_own_reads"})


class Secrets(Project):
    def test_later_runs_name_a_failing_test_without_its_message(self):
        self.write(RACE + """
#[test]
fn tells() {
    panic!("token {}", std::env::var("TOKEN").unwrap());
}
""")
        result = self.fix("--apply", env={"TOKEN": "made-up-token"})
        first, later = result.stderr.split("checking the patched tests", 1)
        self.assertIn("made-up-token", first)
        self.assertNotIn("made-up-token", later)
        self.assertIn("tells failed", later)
        self.assertTrue(self.locks("writes"))


class Writing(Project):
    def test_a_full_disk_leaves_a_linked_source_whole(self):
        if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
            harness.skip("a small disk needs a mount namespace")
        self.write(RACE + "//" + "-" * (4000 - len(RACE)) + "\n")
        script = """cp src/lib.rs before; mount -t tmpfs -o size=64k none src; cp before src/lib.rs
                    ln src/lib.rs src/twin; cat /dev/zero >src/fill
                    "$@"; status=$?; cmp before src/lib.rs && ls -A src && exit $status"""
        result = self.call(["unshare", "-rm", "sh", "-c", script, "sh",
                            harness.ENVRACE, "fix", "--apply", "--", *CARGO_TEST])
        self.assert_says(result, TROUBLE, "No space left on device")
        self.assertEqual(result.stdout.split(), ["fill", "lib.rs", "twin"])

    def test_links_owners_and_modes_stay(self):
        real, root = self.source.parent / "real.rs", self.source
        real.write_text(RACE.split("\n\n")[1])
        (root.parent / "linked.rs").symlink_to("real.rs")
        self.write("mod linked;\n" + RACE.split("\n\n")[0])
        os.link(root, self.folder / "twin.rs")
        owner = (NOBODY, NOBODY) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        for path in (real, root, self.crate):
            os.chown(path, *owner)
        real.chmod(0o660)
        self.assert_status(self.fix("--apply", "--output", "env.patch"), CLEAN)
        self.assertIn("let _env_lock", real.read_text())
        self.assertIn("static ENV_LOCK", (self.folder / "twin.rs").read_text())
        self.assertTrue((root.parent / "linked.rs").is_symlink())
        self.assertEqual(real.stat().st_mode & 0o7777, 0o660)
        for path in (real, root, self.crate / "env.patch"):
            self.assertEqual((path.stat().st_uid, path.stat().st_gid), owner, path)


class Dying(Project):
    def test_sigquit_leaves_neither_the_patch_nor_a_scratch_folder(self):
        self.write(RACE)
        with tempfile.TemporaryDirectory() as scratch, self.patched({"TMPDIR": scratch}) as fix:
            self.assert_says(self.fix("--apply"), TROUBLE, "another `envrace fix --apply`")
            os.killpg(fix.pid, signal.SIGQUIT)
            self.assertEqual(fix.wait(), 128 + signal.SIGQUIT)
            self.assertEqual(os.listdir(scratch), [])
        self.assert_untouched()

    def test_sigkill_takes_back_all_but_the_users_edit(self):
        more = self.source.parent / "more.rs"
        reads, writes = RACE.split("\n\n")
        more.write_text(writes)
        self.write("mod more;\n" + reads)
        with self.patched() as fix:
            edited = more.read_bytes() + b"// mine\n"
            more.write_bytes(edited)
            os.killpg(fix.pid, signal.SIGKILL)
            self.assertIn("taken back", fix.stderr.read())
        self.assertEqual(files_in(self.folder), {**self.before, "my crate/src/more.rs": edited})

    def test_the_next_fix_recovers_from_a_power_cut(self):
        self.write(RACE)
        with self.patched() as fix:
            at_the_cut = files_in(self.crate)
            os.killpg(fix.pid, signal.SIGKILL)
            fix.stderr.read()
        for name, content in at_the_cut.items():
            (self.crate / name).write_bytes(content)
        self.assertIn("took back", self.fix("--apply", command=["true"]).stderr)
        self.assert_untouched()
