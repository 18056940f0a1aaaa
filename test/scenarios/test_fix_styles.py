"""`envrace fix` on tests in macros, in another crate's style, and on a crowd of readers."""
import harness
from fixing import CARGO_TEST, RACE, Project, body_of, files_in
from harness import CLEAN, RACES, TROUBLE

MACRO = """
macro_rules! checks {
    ($($name:ident: $check:expr,)*) => {$(
        #[test]
        fn $name() {
            assert!($check);
        }
    )*};
}

mod inner {
    checks! {
        adds: 1 + 1 == 2,
        reads: std::env::var_os("MODE").is_none(),
    }
}

#[test]
fn writes() {
    std::env::set_var("MODE", "fast");
    std::env::remove_var("MODE");
}
"""


CROWD = "".join(f"""
#[test]
fn reads_{number}() {{
    assert!(std::env::var_os("MODE").is_none());
}}
""" for number in range(8)) + """
#[test]
fn writes() -> Result<(), std::env::VarError> {
    std::env::set_var("MODE", "fast");
    assert_eq!(std::env::var("MODE")?, "fast");
    Ok(())
}
"""

SETTINGS = """
use std::{env, fs};

#[test]
fn a_reads() {
    let text = "two
lines";
    assert_ne!(env::var("MODE").ok().as_deref(), Some(text));
    assert!(env::var_os("MODE").is_none() && fs::metadata("/").is_ok(), "a line that fills it");
}

#[test]
fn leaves() -> Result<(), std::env::VarError> {
    let mode = "slow".to_uppercase();
    env::set_var("MODE", &mode);
    assert_eq!(env::var("MODE")?, mode);
    Ok(())
}

mod inner {
    use std::env;

    #[test]
    fn tidies() {
        env::set_var("MODE", "fast");
        env::remove_var("TONE");
        assert!(std::env::var_os("MODE").is_some());
        env::remove_var("MODE");
    }
}

#[test]
fn z_reads_late() {
    env::var_os("MODE");
}
"""


class Styles(Project):
    def setUp(self):
        super().setUp()
        harness.require("git", "rustfmt")
        fetched = self.call(["cargo", "fetch", "--locked"], cwd=harness.SUBJECTS / "fix")
        if fetched.status != 0:
            harness.skip(f"cargo cannot fetch the crates: {fetched.stderr.strip()}")

    def test_serial_test_and_its_dependency_are_in_the_printed_patch(self):
        """The package is a member, with a neighbour outside the workspace."""
        (self.folder / "near" / "src").mkdir(parents=True)
        (self.folder / "near" / "src" / "lib.rs").touch()
        (self.folder / "near" / "Cargo.toml").write_text('[package]\nname = "near"\n')
        with open(self.crate / "Cargo.toml", "a") as manifest:
            manifest.write('[dependencies]\nnear.path = "../near" # isn\'t ours\n')
        self.write(RACE)
        self.call(["cargo", "generate-lockfile", "--offline"], check=True)
        lock = (self.crate / "Cargo.lock").read_text()
        printed = self.fix("--with", "serial_test", "--output", self.folder / "env.patch")
        self.assert_says(printed, RACES, "changes 3 files")
        self.assertEqual((self.crate / "Cargo.lock").read_text(), lock)
        self.assertEqual(files_in(self.folder).items() - self.before.items(),
                         {("env.patch", (self.folder / "env.patch").read_bytes())})
        self.call(["git", "apply", self.folder / "env.patch"], check=True)
        self.assertEqual(self.source.read_text(), "#![cfg(test)]\n" + RACE.replace(
            "fn reads", "#[serial_test::parallel]\nfn reads").replace(
            "fn writes", "#[serial_test::serial]\nfn writes"))
        self.assertRegex((self.crate / "Cargo.toml").read_text(),
                         r"isn't ours\n\n\[dev-dependencies\]\nserial_test = ")
        self.call(["cargo", "tree", "--frozen", "--invert", "serial_test"], check=True)

    def test_temp_env_takes_over_the_changes_and_their_undoing(self):
        self.write(SETTINGS)
        self.call(["cargo", "fmt"], check=True)
        self.assert_says(self.fix("--apply", "--with=temp-env"), CLEAN, "changed 3 files")
        text = self.source.read_text()
        self.assertEqual(body_of(text, "tidies"),
                         ['temp_env::with_vars([("MODE", Some("fast")), ("TONE", None)], || {',
                          'assert!(std::env::var_os("MODE").is_some());', "});"])
        self.assertEqual(self.first_line("leaves"), 'temp_env::with_var_unset("MODE", || {')
        self.assertIn('"two\nlines"', text)
        self.assertNotIn("    use std::env;", text)
        self.call(["cargo", "fmt", "--check"], check=True)

    def test_the_dependency_is_taken_back_with_its_style(self):
        self.write(RACE)
        self.call(["cargo", "generate-lockfile", "--offline"], check=True)
        lock = (self.crate / "Cargo.lock").read_text()
        script = 'grep -q serial_test Cargo.lock || exec "$@"; exit 1'
        result = self.fix("--apply", "--with", "serial_test", env={"CARGO_NET_OFFLINE": "true"},
                          command=["sh", "-c", script, "sh", *CARGO_TEST])
        self.assert_says(result, CLEAN, "do not build", "does not use serial_test", "1 file")
        self.assertEqual((self.crate / "Cargo.toml").read_bytes(),
                         self.before["my crate/Cargo.toml"])
        self.assertEqual((self.crate / "Cargo.lock").read_text(), lock)

    def test_what_cannot_be_had_is_named(self):
        self.write(RACE)
        self.assert_says(self.fix("--with", "mutex"), TROUBLE, "serial_test or temp-env")
        (self.folder / "empty").mkdir()
        self.assert_says(self.fix("--apply", "--with", "temp-env",
                                  env={"CARGO_HOME": self.folder / "empty"}),
                         TROUBLE, "`cargo add --dev temp-env` failed")
        self.assertEqual(self.source.read_bytes(), self.before["my crate/src/lib.rs"])
        self.write(RACE.replace('var_os("MODE").is_none()', 'current_dir().unwrap().is_dir()')
                   .replace('set_var("MODE", "fast")', 'set_current_dir("/").unwrap()'))
        self.assert_says(self.fix("--with", "temp-env"), RACES, "does not use temp-env",
                         "cannot put back what writes leaves in the working folder")


class Crowds(Project):
    def test_the_writer_runs_in_a_process_of_its_own(self):
        harness.require("rustfmt", "cargo-clippy")
        self.write(CROWD)
        report = self.call([harness.ENVRACE, "run", "--", *CARGO_TEST]).stdout
        self.assertIn("run writes in a process of its own, rather than lock 8 readers",
                      " ".join(report.split()))
        self.assert_status(self.fix("--apply"), CLEAN)
        text = self.source.read_text()
        self.assertEqual(body_of(text, "writes")[:2],
                         ["if ran_in_own_process() {", "return Ok(());"])
        self.assertIn(CROWD[:CROWD.rindex("#[test]")], text)
        self.call(["cargo", "fmt", "--check"], check=True)
        self.call(["cargo", "clippy", "--offline", "--tests", "--", "-Dwarnings"], check=True)

        self.source.write_text(text.replace('?, "fast"', '?, "another mode"'))
        failed = self.call(CARGO_TEST)
        self.assert_status(failed, 101)
        self.assertIn('right: "another mode"', failed.stdout)

    def test_several_writers_get_a_line_each(self):
        """So does that of a small group. temp-env gives way rather than indent a crowd."""
        harness.require("rustfmt", "cargo-clippy")
        longer = CROWD.replace("    assert!(", "    // Long.\n" * 12 + "    assert!(")
        pair = RACE.replace("MODE", "TONE").replace("fn ", "fn also_")
        self.write(longer + RACE[RACE.index("\n#[test]\nfn writes"):].replace("writes", "sets"))
        self.assert_says(self.fix("--with", "temp-env"), RACES, "that would indent")
        self.write(self.source.read_text().removeprefix("#![cfg(test)]\n") + pair)
        self.assert_status(self.fix("--apply"), CLEAN)
        self.assertEqual([self.first_line(test) for test in ("writes", "sets", "also_writes")],
                         [f"crate::run_in_own_process!({ok});" for ok in ("Ok(())", "", "")])
        self.assertNotIn("_env_lock", self.source.read_text())
        self.call(["cargo", "fmt", "--check"], check=True)
        self.call(["cargo", "clippy", "--offline", "--tests", "--", "-Dwarnings"], check=True)

    def test_a_writer_stays_in_the_process_if_its_lock_guards_more(self):
        take = "    let _port = PORT.lock();\n"
        port = "static PORT: std::sync::Mutex<()> = std::sync::Mutex::new(());\n"
        crowd = CROWD.replace("    std::env::set_var", take + "    std::env::set_var")
        for other, isolates in ("", True), (f"#[test]\nfn binds() {{\n{take}}}\n", False):
            self.write(port + crowd + other)
            printed = self.fix().stdout
            self.assertEqual(("own_process" in printed, "_env_lock" in printed),
                             (isolates, not isolates), printed)

    def test_a_writer_is_locked_if_it_leaves_what_an_unseen_test_may_need(self):
        self.write(CROWD.replace("    Ok(())", '    std::env::set_var("TONE", "low");\n    Ok(())')
                   + '#[test]\n#[ignore]\nfn yearns() {\n    std::env::var("TONE").unwrap();\n}\n')
        printed = self.fix().stdout
        self.assertIn("_env_lock", printed)
        self.assertNotIn("own_process", printed)


class Unrelated(Project):
    def test_a_failing_test_hides_no_later_binary(self):
        self.write("#[test]\nfn is_broken() {\n    panic!();\n}\n")
        (self.crate / "tests").mkdir()
        (self.crate / "tests" / "later.rs").write_text(RACE)
        result = self.fix("--apply", command=["cargo", "test", "--tests", "--", "--test-threads=1"])
        self.assert_says(result, 101, "no race is left, but the command fails in is_broken")
        self.assertEqual(result.stderr.count("is_broken failed"), 1)
        self.assertRegex(result.stderr, r"took \d+\.\d\d s before the patch, and \d+\.\d\d s with")
        self.assertIn("let _env_lock", (self.crate / "tests" / "later.rs").read_text())


class Macros(Project):
    def test_the_macros_body_is_patched(self):
        self.write(MACRO)
        self.assert_says(self.fix("--apply"), CLEAN, "1 race is gone")
        self.assertIn("let _env_lock", self.first_line(r"\$name"))

    def test_every_test_that_it_writes_must_do_without_the_others(self):
        self.write(MACRO.replace("adds: 1 + 1 == 2", "zeals: crate::RAN.get().is_some()")
                   .replace("reads: ", "reads: crate::RAN.set(()).is_ok() && ")
                   + "static RAN: std::sync::OnceLock<()> = std::sync::OnceLock::new();\n")
        self.assert_says(self.fix(), RACES, "inner::zeals fails without the tests")
