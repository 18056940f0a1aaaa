"""`envrace fix` does no harm: not through a leftover, a hang, a failed write or its own death."""
import contextlib
import os
import signal
import subprocess
import sys

import harness
from fixing import CARGO_TEST, RACE, READ, WRITE, Project, files_in, once_patched
from harness import CLEAN, RACES, TROUBLE

HARM = harness.SUBJECTS / "harm"
AT_TERMINAL = [sys.executable, "-c",
               "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"]
IS_WATCHED = "std::io::IsTerminal::is_terminal(&std::io::stdout())"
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


class Leftovers(Project):
    def assert_left_alone(self, result, variable, reason):
        self.assertRegex(result.output, f"left alone: .*{variable}.*\n.*{reason}")
        self.assertNotEqual(self.first_line(f"a_leaves_{variable.lower()}"), WRITE)

    def test_one_that_is_needed_only_at_a_terminal_stays(self):
        self.write((HARM / "terminal_leftover.rs").read_text())
        self.assertEqual(self.fix().stdout, "")
        self.assert_says(self.fix("--apply"), RACES, "does not pass at a terminal")
        self.assert_untouched()
        self.call([*AT_TERMINAL, *CARGO_TEST], check=True)

    def test_a_fix_at_a_terminal_tries_without_one_too(self):
        self.write(leaves("LOUD", f"assert!(found.is_some() || !{IS_WATCHED});")
                   + leaves("QUIET", f"assert!(found.is_some() || {IS_WATCHED});")
                   + leaves("IDLE", "drop(found);"))
        result = self.call([*AT_TERMINAL, harness.ENVRACE, "fix", "--apply", "--", *CARGO_TEST],
                           env={"TERM": "xterm"})
        self.assert_status(result, RACES)
        self.assert_left_alone(result, "LOUD", "leaves")
        self.assert_left_alone(result, "QUIET", "leaves")
        self.assertEqual(self.first_line("a_leaves_idle"), WRITE)

    def test_a_reader_that_only_a_terminal_shows_is_heard(self):
        self.write(leaves("PAGER_OFF", "drop(found);") + """
#[test]
fn z_pages() {
    let is_watched = std::io::IsTerminal::is_terminal(&std::io::stdin());
    assert!(!is_watched || std::env::var_os("PAGER_OFF").is_some());
}
""")
        self.assert_left_alone(self.fix("--apply"), "PAGER_OFF", "z_pages does not pass at a term")

    def test_no_reader_gets_an_inherited_value(self):
        self.write(leaves("DATABASE", "drop(found);")
                   + leaves("TEST_DB", 'found.or_else(|| std::env::var_os("REAL_DB"));')
                   + leaves("UNREAD", "drop(found);").replace("a_leaves", "c_leaves"))
        result = self.fix("--apply", env={"DATABASE": "real", "REAL_DB": "real", "UNREAD": "real"})
        self.assert_left_alone(result, "DATABASE", "would get your own value")
        self.assert_left_alone(result, "TEST_DB", "falls back on your own value of REAL_DB")
        self.assertEqual(self.first_line("c_leaves_unread"), WRITE)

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
        self.assertNotIn("test_env_lock", self.source.read_text())

    def test_only_what_was_shown_harmless_is_undone(self):
        self.write(leaves("LATE", "drop(found);")
                   + leaves("EARLY", "drop(found);").replace("a_leaves", "c_leaves"))
        printed = self.fix()
        self.assert_left_alone(printed, "LATE", "--apply tries it")
        self.assertRegex(printed.stdout, r'\[&str; 1\] = \[\n\+ +"EARLY",')
        filtered = self.fix(command=[*CARGO_TEST, "early"])
        self.assert_says(filtered, RACES, "not every test")
        self.assertNotIn('"EARLY",\n', filtered.stdout)
        self.assert_left_alone(self.fix("--apply", "--budget", "0.001"), "LATE", "did not settle")


class Hangs(Project):
    def locked(self, printed):
        """The tests to which the printed patch adds a lock."""
        lines = printed.stdout.splitlines()
        return {before.split("fn ")[1].split("(")[0] for before, line in zip(lines, lines[1:])
                if line.startswith("+") and "let _env_lock" in line}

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
            "namesake": "mod m { pub fn reads(_: u8) {} }\n"
                        "#[test] fn z() { let reads = 1; m::reads(reads); }"}
        self.write("".join(
            f"mod {name} {{{RACE}{extra}\n}}\n".replace("MODE", name.upper() + "_MODE")
            .replace("reads", f"{name}_reads").replace("writes", f"{name}_writes")
            for name, extra in shapes.items()))
        printed = self.fix()
        self.assertEqual(self.locked(printed), {"plain_reads", "plain_writes", "calls",
                                                "namesake_reads", "namesake_writes"}, str(printed))
        self.assertIn("unless_nested", printed.stdout)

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
        self.assertEqual([printed.stdout.count(READ), printed.stdout.count(WRITE)], [2, 2],
                         str(printed))

    def test_tests_that_meet_at_a_barrier_get_no_lock(self):
        self.write("static BOTH: std::sync::Barrier = std::sync::Barrier::new(1);\n"
                   + RACE.replace("() {", "() {\n    BOTH.wait();"))
        self.assert_says(self.fix(), RACES, "may wait for each other at BOTH")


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
        real.write_text(RACE)
        (root.parent / "linked.rs").symlink_to("real.rs")
        self.write("mod linked;\n")
        os.link(root, self.folder / "twin.rs")
        owner = (NOBODY, NOBODY) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        for path in (real, root, self.crate):
            os.chown(path, *owner)
        real.chmod(0o660)
        self.assert_status(self.fix("--apply", "--output", "env.patch"), CLEAN)
        self.assertIn(WRITE, real.read_text())
        self.assertIn("mod test_env_lock", (self.folder / "twin.rs").read_text())
        self.assertTrue((root.parent / "linked.rs").is_symlink())
        self.assertEqual(real.stat().st_mode & 0o7777, 0o660)
        for path in (real, root, self.crate / "env.patch"):
            self.assertEqual((path.stat().st_uid, path.stat().st_gid), owner, path)


class Dying(Project):
    @contextlib.contextmanager
    def patched(self):
        """A `fix --apply` that waits, with its patch in place."""
        command = once_patched("echo patched; read never")
        with subprocess.Popen([harness.ENVRACE, "fix", "--apply", "--", *command], cwd=self.crate,
                              env=harness.environment({"CARGO_TARGET_DIR": None}), text=True,
                              start_new_session=True, stdin=subprocess.PIPE, stderr=subprocess.PIPE,
                              preexec_fn=lambda: signal.signal(signal.SIGQUIT, signal.SIG_DFL)
                              ) as fix:
            try:
                self.assertIn("patched\n", fix.stderr)
                self.assertIn("mod test_env_lock", self.source.read_text())
                yield fix
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(fix.pid, signal.SIGKILL)

    def test_the_files_are_back_when_sigquit_has_ended_it(self):
        self.write(RACE)
        with self.patched() as fix:
            self.assert_says(self.fix("--apply"), TROUBLE, "another `envrace fix --apply`")
            os.killpg(fix.pid, signal.SIGQUIT)
            self.assertEqual(fix.wait(), -signal.SIGQUIT)
            self.assertEqual(self.source.read_bytes(), self.before["my crate/src/lib.rs"])

    def test_sigkill_takes_back_all_but_the_users_edit(self):
        more = self.source.parent / "more.rs"
        more.write_text(RACE)
        self.write("mod more;\n")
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
