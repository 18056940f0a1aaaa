"""Crates that a careless rerun or patch would harm, with namespaces and without."""
import shutil
import socket

import harness
from fixing import CARGO_TEST, RACE
from harness import CLEAN, ENVRACE, RACES, TROUBLE
from ways import WithFiles, damage_in, has_namespaces, in_each_way

IN_TURN = "--test-threads=1"


def source_of(name):
    return (harness.SUBJECTS / f"harm/{name}.rs").read_text()


@in_each_way()
class Binaries(WithFiles):
    def test_no_control_shows_a_test_the_real_home_or_database(self):
        witness = self.enterContext(socket.socket(socket.AF_UNIX))
        witness.bind(str(self.top / "witness"))
        witness.listen(64)
        witness.setblocking(False)
        env = {"HOME": self.top / "inherited", "DATABASE_URL": self.top / "inherited",
               "WITNESS": self.top / "witness", "TMPDIR": self.programs}
        for name in "home", "database":
            command = [harness.build(f"harm/control_sees_real_{name}.rs"), IN_TURN]
            report = self.harmless(self.envrace_run, command, env=env)
            self.assertEqual([(race["variable"], race["fails"]) for race in report.findings],
                             [("APP_DRY_RUN", True)], str(report))
            self.assertRaises(BlockingIOError, witness.accept)

    def guards_of_home(self, suite):
        return [harness.build("harm/guards_of_home.rs"), f"{suite}::", IN_TURN]

    def test_a_guard_that_puts_the_real_home_back_under_another(self):
        command, env = self.guards_of_home("racy"), {"TMPDIR": self.programs}
        report = self.harmless(self.envrace_run, command, env=env)
        self.assertEqual(damage_in(report), {"racy::cleans": {"~/.myapp": True}}, str(report))
        replay = self.harmless(self.replay, report.findings[0]["id"], command, env=env)
        self.assert_status(replay, RACES)
        self.assertRegex(replay.stderr, "would delete ~/.myapp\n.*; the command passed, but would "
                                        "have damaged files\n$")

    def test_guards_of_home_under_one_lock_are_silent(self):
        report = self.harmless(self.envrace_run, self.guards_of_home("twin"),
                               env={"TMPDIR": self.programs})
        self.assert_clean(report)
        self.assertEqual(report.suspects, [], str(report))

    def test_a_secret_in_a_message_reaches_no_report_and_no_trace(self):
        env = {"TOKEN": "made_up_Zq81LmNoPq77Rs", "REDIS_URL": "redis://app:Xy7%40pQ9@cache/0"}
        report = self.envrace_run([harness.build("harm/secret_in_message.rs"), IN_TURN], env=env)
        self.assertEqual(set(damage_in(report)), {"key_bytes", "url_password"}, str(report))
        for piece in b"6d, 61, 64, 65", b"Xy7@pQ9":
            self.assertNotIn(piece, report.text.encode() + self.trace.read_bytes())


@in_each_way()
class InCrates(WithFiles):
    def in_crate(self, source, *dependencies):
        """Make the folder a built crate. Its target lies outside, to keep snapshots small."""
        harness.require("cargo")
        (self.folder / "src/lib.rs").write_text(source)
        (self.folder / "Cargo.toml").write_text(
            '[package]\nname = "subject"\nversion = "0.0.0"\nedition = "2021"\n'
            + "\n".join(["[dev-dependencies]", *dependencies]))
        self.env = {"CARGO_TARGET_DIR": self.programs / "target", "TMPDIR": self.programs}
        if dependencies:
            self.env["CARGO_TARGET_DIR"] = harness.CACHE / "harm"
            self.enterContext(harness.locked("harm"))
        self.call(["cargo", "test", "--lib", "--no-run"], env=self.env, check=True, timeout=600)

    def fix(self):
        return self.call([ENVRACE, "fix", "--apply", "--", *CARGO_TEST], env=self.env)

    def assert_data_is_kept(self):
        self.assertEqual((self.home / ".myapp/data").read_text(), "uncommitted work")

    def test_proptest_leaves_no_regressions_file(self):
        shutil.copy(harness.SUBJECTS / "harm/proptest.lock", self.folder / "Cargo.lock")
        self.in_crate(source_of("leaves_regressions_file"),
                      'proptest = { version = "=1.5.0", default-features = false, '
                      'features = ["std"] }')
        report = self.harmless(self.envrace_run, CARGO_TEST, env=self.env)
        self.assertEqual(damage_in(report), {"expansion_is_stable": {}}, str(report))
        replay = self.harmless(self.call, [ENVRACE, "replay", report.findings[0]["id"]],
                               env=self.env)
        self.assert_status(replay, 101)

    def test_a_suite_that_moves_home_once_gets_no_patch(self):
        self.in_crate(source_of("patch_exposes_real_home"))
        self.assert_status(self.harmless(self.fix), CLEAN)

    def test_no_patch_breaks_a_test_at_a_terminal_or_hangs_one(self):
        for name in "terminal_leftover", "patch_deadlocks":
            self.in_crate("#![cfg(test)]\n" + source_of(name))
            self.assert_status(self.fix(), RACES)
            self.assertNotIn("_env_lock", (self.folder / "src/lib.rs").read_text())

    def test_a_full_disk_leaves_a_linked_source_whole(self):
        if not has_namespaces():
            harness.skip("a small disk needs a mount namespace")
        self.in_crate(f"#![cfg(test)]{RACE}//".ljust(4000, "-") + "\n")
        script = """cp src/lib.rs before; mount -t tmpfs -o size=64k none src; cp before src/lib.rs
                    ln src/lib.rs src/twin; cat /dev/zero >src/fill
                    "$@"; status=$?; cmp before src/lib.rs && ls -A src && exit $status"""
        result = self.call([ENVRACE, "fix", "--apply", "--", *CARGO_TEST], env=self.env,
                           outside=["unshare", "-rm", "sh", "-c", script, "sh"])
        self.assert_status(result, TROUBLE)
        self.assertIn("No space left on device", result.stderr)
        self.assertEqual(result.stdout.split(), ["fill", "lib.rs", "twin"])

    def test_the_race_that_deletes_src_is_patched(self):
        self.in_crate("#![cfg(test)]\n" + source_of("forced_order_deletes_src"))
        self.assert_status(self.fix(), CLEAN)
        self.assertIn("_env_lock", (self.folder / "src/lib.rs").read_text())

    def test_a_patch_that_would_do_damage_is_taken_back(self):
        self.in_crate(f"""#![cfg(test)]{RACE}
#[test]
fn cleans_up() {{
    if include_str!("lib.rs").contains(concat!("_env", "_lock")) {{
        std::fs::remove_dir_all(std::env::var("HOME").unwrap() + "/.myapp").unwrap();
    }}
}}
""")
        before = (self.folder / "src/lib.rs").read_text()
        self.assertIn("with the patch, the tests would delete ~/.myapp", self.fix().stderr)
        self.assertEqual((self.folder / "src/lib.rs").read_text(), before)
        self.assert_data_is_kept()

    def test_doctests_and_tests_with_no_harness_leave_files_only_in_the_first_round(self):
        leave = 'std::fs::write(format!("left-{}", std::process::id()), "").unwrap();'
        self.in_crate(f"//! ```\n//! {leave}\n//! ```\n#[cfg(test)]\nmod tests {{{RACE}}}\n")
        (self.folder / "own.rs").write_text(f"fn main() {{ {leave} }}\n")
        with open(self.folder / "Cargo.toml", "a") as manifest:
            manifest.write('\n[[test]]\nname = "own"\npath = "own.rs"\nharness = false\n')
        result = self.call([ENVRACE, "fix", "--apply", "--", "cargo", "test", "--",
                            IN_TURN], env=self.env)
        self.assert_status(result, CLEAN)
        self.assertEqual(len(list(self.folder.glob("left-*"))), 2)

    def test_a_test_that_always_removes_another_file_vetoes_no_patch(self):
        self.in_crate(f"""#![cfg(test)]{RACE}
#[test]
fn rotates() {{
    let logs = std::fs::read_dir("logs").unwrap().map(|entry| entry.unwrap().path());
    std::fs::remove_file(logs.min().unwrap()).unwrap();
}}
""")
        self.assert_status(self.fix(), CLEAN)
        self.assertEqual(len(list(self.folder.glob("logs/*"))), 2)
