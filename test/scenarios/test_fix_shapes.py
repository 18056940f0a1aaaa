"""One `envrace fix --apply` on a workspace that holds every shape of test."""
import codecs
import contextlib
import difflib
import shutil
import tempfile
import unittest
from pathlib import Path

import harness
from fixing import READ, WRITE, body_of, files_in

CARGO = {"CARGO_TARGET_DIR": harness.CACHE / "fix-target"}
TEST = ["cargo", "test", "--offline", "--locked", "--workspace", "--tests", "--",
        "--test-threads=1"]
CRLF_FILE = "edition_2018/src/lib.rs"

FIRST_LINES = {
    CRLF_FILE: {"is_online": READ, "leaves_offline_set": WRITE},
    "edition_2021/src/lib.rs": {"reads_level": READ, "refuses_high_level": WRITE},
    "edition_2021/src/config/colour.rs": {"has_no_colour": READ, "calls_another_test": WRITE},
    "edition_2021/src/elsewhere/checks.rs": {"child_has_no_proxy": READ, "sets_proxy": WRITE},
    "edition_2021/tests/memory.rs": {"asks_libc": READ, "grows_the_environment": WRITE,
                                     "sets_up_first": WRITE, "sets_up_second": WRITE},
    "edition_2021/tests/once.rs": {"removes_its_own_config": WRITE},
    "edition_2021/tests/walk.rs": {"finds_no_setting": READ, "sets_a_setting": WRITE},
    "edition_2024/src/process_state.rs": {
        "finds_the_manifest": READ, "leaves_the_folder": WRITE,
        "makes_a_writable_file": READ, "tightens_the_umask": WRITE},
    "edition_2024/src/main.rs": {"has_no_token": READ, "leaves_token_set": WRITE},
    "with_crates/tests/attributes.rs": {"falls_back_to": READ, "awaits_with_port_set": WRITE},
}


class Shapes(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        harness.require("cargo", "diff")
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        stack.enter_context(harness.locked("fix-target"))
        cls.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "workspace")
        shutil.copytree(harness.SUBJECTS / "fix", cls.folder, copy_function=shutil.copyfile)
        crlf = cls.folder / CRLF_FILE
        crlf.write_bytes(codecs.BOM_UTF8 + crlf.read_bytes().replace(b"\n", b"\r\n"))
        fetched = cls.call(["cargo", "fetch", "--locked"])
        if fetched.status != 0:
            harness.skip(f"cargo cannot fetch the crates: {fetched.stderr.strip()}")
        cls.before = files_in(cls.folder)
        cls.result = cls.call([harness.ENVRACE, "fix", "--apply", "--", *TEST])
        cls.after = files_in(cls.folder)

    @classmethod
    def call(cls, command, env=None, **options):
        return harness.call(command, cwd=cls.folder, env={**CARGO, **(env or {})}, timeout=600,
                            **options)

    def setUp(self):
        self.assertEqual(self.result.status, harness.CLEAN, str(self.result))

    def text(self, name):
        return self.after[name].decode().replace("\r\n", "\n")

    def changes(self, name):
        lines = difflib.ndiff(self.before[name].decode().splitlines(),
                              self.after[name].decode().splitlines())
        return [line[0] + line[1:].strip() for line in lines if line[0] in "+-"]

    def test_each_test_takes_the_lock_as_it_needs(self):
        found = {name: {test: body_of(self.text(name), test)[0] for test in tests}
                 for name, tests in FIRST_LINES.items()}
        self.assertEqual(found, FIRST_LINES)

    def test_the_lock_follows_a_tests_imports(self):
        self.assertEqual(body_of(self.text("edition_2021/src/lib.rs"), "returns_result")[:2],
                         ["use std::env::var;", WRITE])

    def test_nothing_else_is_touched(self):
        self.assertEqual(self.after.keys(), self.before.keys())
        self.assertEqual(len(body_of(self.text("edition_2021/src/lib.rs"), "bystander")), 1)
        for name in self.before:
            if not name.endswith(".rs") or name.endswith("config.rs"):
                self.assertEqual(self.after[name], self.before[name], name)
        for name in FIRST_LINES:
            self.assertEqual([line for line in self.changes(name) if line[0] == "-"], [], name)

    def test_line_ends_and_the_byte_order_mark_stay(self):
        text = self.after[CRLF_FILE]
        self.assertTrue(text.startswith(codecs.BOM_UTF8 + b"//!"))
        self.assertEqual(text.count(b"\n"), text.count(b"\r\n"))

    def test_the_suites_static_lock_is_used(self):
        self.assertEqual(self.changes("edition_2021/tests/static_lock.rs"),
                         ["-static ENV_LOCK: Mutex<()> = Mutex::new(());",
                          "+pub(crate) static ENV_LOCK: Mutex<()> = Mutex::new(());",
                          "+let _env_lock = crate::runner::ENV_LOCK.lock();"])

    def test_a_lock_that_only_other_tests_hold_is_used_through_its_function(self):
        self.assertEqual(self.changes("edition_2021/tests/lock_function.rs"),
                         ["+let _env_lock = lock_env();"] * 2)

    def test_two_locks_get_a_third_before_them(self):
        text = self.text("edition_2021/tests/two_locks.rs")
        self.assertEqual([body_of(text, test)[0] for test in ("holds_one", "holds_other")],
                         [WRITE, READ])

    def test_serial_tests_key_is_used(self):
        self.assertEqual(self.changes("with_crates/tests/serial.rs"),
                         ["+#[serial_test::parallel(region)]", "+#[serial(region)]"] * 2)

    def test_temp_env_is_used(self):
        text = self.text("with_crates/tests/temp.rs")
        self.assertEqual(body_of(text, "outside_temp_env"),
                         ['temp_env::with_vars_unset([""; 0], || {',
                          'assert!(env::var_os("ZONE").is_none());', "});"])
        self.assertNotIn("test_env_lock", text)

    def test_what_a_once_sets_is_saved_after_it(self):
        self.assertEqual(
            body_of(self.text("edition_2021/tests/once.rs"), "removes_its_own_config")[1:3],
            ["set_up();", 'let _env_saved = crate::test_env_lock::save("CONFIG");'])

    def test_a_fixtures_lock_is_used_but_never_crossed(self):
        printed = self.call([harness.ENVRACE, "fix", "--", *TEST[:5], "--test", "fixtures",
                             *TEST[-2:]])
        self.assertEqual([line for line in printed.stdout.splitlines()[3:] if line[0] in "+-"],
                         ["+    let _env_lock = ENV_LOCK.lock();"], str(printed))
        self.assertRegex(printed.stderr, "left alone: .*WIDTH.*\n.*could deadlock")

    def test_the_suite_passes_whole_in_any_order(self):
        tests = self.call([*TEST, "--list"], check=True).stdout.count(": test\n")
        for seed in range(1, 4):
            shuffled = self.call([*TEST[:-1], "--test-threads=8", "-Zunstable-options",
                                  f"--shuffle-seed={seed}"], {"RUSTC_BOOTSTRAP": "1"}, check=True)
            self.assertEqual(shuffled.stdout.count("... ok\n"), tests)

    def test_rustfmt_and_clippy_accept_it(self):
        harness.require("rustfmt", "cargo-clippy")
        self.call(["cargo", "fmt", "--all", "--check"], check=True)
        self.call(["cargo", "clippy", "--offline", "--workspace", "--all-targets", "--",
                   "-Dwarnings"], check=True)

    def test_a_second_fix_changes_nothing(self):
        again = self.call([harness.ENVRACE, "fix", "--apply", "--", *TEST], check=True)
        self.assertIn("nothing to change", again.stderr)
        self.assertEqual(files_in(self.folder), self.after)
