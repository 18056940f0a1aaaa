"""One `envrace fix --apply` on a workspace that holds every shape of test."""
import codecs
import contextlib
import difflib
import shutil
import tempfile
import unittest
from pathlib import Path

import harness
from fixing import LOCK, body_of, files_in

CARGO = {"CARGO_TARGET_DIR": harness.CACHE / "fix-target"}
TEST = ["cargo", "test", "--offline", "--locked", "--workspace", "--tests", "--",
        "--test-threads=1"]
CRLF_FILE = "edition_2018/src/lib.rs"

LOCKED = {
    CRLF_FILE: ["is_online", "leaves_offline_set"],
    "edition_2021/src/lib.rs": ["reads_level", "refuses_high_level"],
    "edition_2021/src/config/colour.rs": ["has_no_colour", "calls_another_test"],
    "edition_2021/src/elsewhere/checks.rs": ["child_has_no_proxy", "sets_proxy"],
    "edition_2021/tests/memory.rs": ["asks_libc", "grows_the_environment", "sets_up_first",
                                     "sets_up_second"],
    "edition_2021/tests/once.rs": ["removes_its_own_config"],
    "edition_2024/src/process_state.rs": ["finds_the_manifest", "leaves_the_folder",
                                          "makes_a_writable_file", "tightens_the_umask"],
    "edition_2024/src/main.rs": ["has_no_token", "leaves_token_set"],
    "with_crates/tests/attributes.rs": ["falls_back_to", "awaits_with_port_set"],
}
RIVALS = "edition_2021/tests/rivals.rs"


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

    def lock_of(self, name, test):
        return body_of(self.text(name), test)[0].removeprefix("let _env_lock = ")

    def test_each_test_takes_a_lock_first(self):
        for name, tests in LOCKED.items():
            for test in tests:
                self.assertRegex(body_of(self.text(name), test)[0], "^let _env_lock = ", test)

    def test_two_tests_that_clean_up_get_a_static_and_a_line_each(self):
        self.assertCountEqual(self.changes("edition_2021/tests/walk.rs"), [
            "+/// Held by every test that reads or changes `MILL_CACHE`.",
            "+static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());", "+",
            f"+{LOCK}", f"+{LOCK}"])

    def test_unrelated_groups_do_not_wait_for_each_other(self):
        name = "edition_2024/src/process_state.rs"
        self.assertEqual([self.lock_of(name, test) for test in LOCKED[name]],
                         ["CWD_LOCK.lock();"] * 2 + ["UMASK_LOCK.lock();"] * 2)

    def test_readers_share_their_lock(self):
        name = "with_crates/tests/attributes.rs"
        self.assertEqual([self.lock_of(name, test) for test in LOCKED[name]],
                         ["ENV_LOCK.read();", "ENV_LOCK.write();"])

    def test_the_lock_follows_a_tests_imports(self):
        first, second, *_ = body_of(self.text("edition_2021/src/lib.rs"), "returns_result")
        self.assertEqual([first, second[:13]], ["use std::env::var;", "let _env_lock"])

    def test_nothing_else_is_touched(self):
        self.assertEqual(self.after.keys(), self.before.keys())
        self.assertEqual(len(body_of(self.text("edition_2021/src/lib.rs"), "bystander")), 1)
        for name in self.before:
            if not name.endswith(".rs") or name.endswith("config.rs"):
                self.assertEqual(self.after[name], self.before[name], name)
        for name in LOCKED:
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

    def test_rival_locks_become_one(self):
        self.assertEqual(self.changes("edition_2021/tests/two_locks.rs"),
                         ["-static OTHER: Mutex<()> = Mutex::new(());",
                          "+use crate::ONE as OTHER;"])

    def test_rivals_behind_functions_become_one(self):
        text = self.text(RIVALS)
        self.assertEqual(body_of(text, "env_lock"), ["&crate::functions::plain::ENV_LOCK"])
        self.assertEqual(self.lock_of(RIVALS, "has_no_pool"),
                         "crate::functions::plain::lock_env();")

    def test_a_lock_that_no_one_can_name_is_moved_out(self):
        self.assertIn("use crate::hidden::TINT_LOCK as GATE;", self.text(RIVALS))

    def test_a_lock_that_guards_more_or_could_be_crossed_is_not_merged(self):
        for test in "holds_the_port", "restocks", "holds_both":
            self.assertRegex(body_of(self.text(RIVALS), test)[0], r"^let _env_lock = \w+_LOCK")

    def test_a_lock_that_is_taken_too_late_moves_up(self):
        self.assertEqual(body_of(self.text(RIVALS), "looks_before_it_locks")[:5], [
            "// Others change the pitch too.", "let _guard = ENV_LOCK.lock().unwrap();",
            'assert!(env::var_os("PITCH").is_none());', "", 'env::set_var("PITCH", "low");'])

    def test_a_lock_for_each_call_is_lifted_into_the_tests(self):
        text = self.text(RIVALS)
        self.assertEqual(body_of(text, "select_gear"), ['env::set_var("GEAR", gear);'])
        self.assertEqual(body_of(text, "changes_down"), [
            LOCK, 'select_gear("low");', 'assert!(env::var_os("GEAR").is_some());',
            'env::remove_var("GEAR");'])
        self.assertEqual(body_of(text, "changes_up")[0], LOCK)
        self.assertEqual(len(body_of(text, "idles")), 2)

    def test_a_discarded_guard_is_kept(self):
        self.assertEqual(self.lock_of(RIVALS, "drops_its_guard"), "lock_pace();")
        self.assertEqual(len(body_of(self.text(RIVALS), "drops_its_guard")), 2)

    def test_a_long_path_is_imported(self):
        self.assertEqual(self.text(RIVALS).count("crate::far_away::writers::TIDE_LOCK"), 1)
        self.assertEqual(self.lock_of(RIVALS, "sails"), "TIDE_LOCK.lock();")

    def test_a_leftover_is_put_back_under_the_suites_lock(self):
        self.assertEqual(body_of(self.text(RIVALS), "leaves_two")[:2],
                         ["let _guard = ENV_LOCK.lock().unwrap();",
                          'let _env_saved = ["DRAFT", "DRAUGHT"].map(restore_var_on_drop);'])

    def test_serial_tests_key_is_used_and_its_rival_replaced(self):
        self.assertCountEqual(self.changes("with_crates/tests/serial.rs"),
                              ["+#[serial_test::parallel(region)]", "+#[serial(region)]"] * 2)
        self.assertEqual(self.changes("with_crates/tests/keys.rs"),
                         ["-#[serial(lookup)]", "+#[serial(network)]"])

    def test_a_static_gives_way_to_marks_if_it_guards_nothing_else(self):
        self.assertCountEqual(self.changes("with_crates/tests/lock_and_marks.rs"),
                              ["-// For the tests that change the shade.",
                               "-static SHADE_LOCK: Mutex<()> = Mutex::new(());", "-",
                               "-let _held = SHADE_LOCK.lock().unwrap();", *["+#[serial]"] * 2])

    def test_temp_env_is_used(self):
        text = self.text("with_crates/tests/temp.rs")
        self.assertEqual(body_of(text, "outside_temp_env"),
                         ['temp_env::with_vars_unset([""; 0], || {',
                          'assert!(env::var_os("ZONE").is_none());', "});"])
        self.assertNotIn("_env_lock", text)

    def test_what_a_once_sets_is_saved_after_it(self):
        self.assertEqual(
            body_of(self.text("edition_2021/tests/once.rs"), "removes_its_own_config")[1:3],
            ["set_up();", 'let _env_saved = restore_var_on_drop("CONFIG");'])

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
