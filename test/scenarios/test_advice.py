"""Advice is tested by following it: the edited suite must pass, and have no race left."""
import re
import shutil

import harness
from advice_follower import follow
from example import CARGO_TEST, Example

ONE_AT_A_TIME = "--test-threads=1"


def advice_of(report):
    return [cause["fix"]["text"] for cause in report.json["causes"]]


class Following(harness.Scenario):
    def assert_cured(self, report):
        self.assertEqual((report.summary(), report.suspects, report.status),
                         ([], [], harness.CLEAN), str(report))

    def advised(self, subject):
        return self.envrace_run([harness.build(subject), ONE_AT_A_TIME])

    def assert_passes(self, source):
        path = self.folder / "edited.rs"
        path.write_text(source)
        suite = harness.compile_to(self.folder / "edited", path)
        self.assert_cured(self.envrace_run([suite, "--test-threads=4"]))

    def check(self, subject, *starts):
        """SUBJECT has one cause for each of STARTS, whose advice starts so and cures it."""
        report = self.advised(subject)
        advice = advice_of(report)
        self.assertEqual([text[:len(start)] for text, start in zip(advice, starts)], [*starts],
                         advice)
        self.assertEqual(len(advice), len(starts), advice)
        for source in follow((harness.SUBJECTS / subject).read_text(), advice):
            self.assert_passes(source)
        return report


class Locks(Following):
    def test_one_missing_lock_is_one_cause(self):
        report = self.check("advice/four_variables.rs", "hold ENV_LOCK in none_set_by_default,")
        [cause] = report.json["causes"]
        self.assertEqual(cause["variables"], ["OVEN_FAN", "OVEN_HEAT", "OVEN_RACK", "OVEN_TIMER"])
        self.assertCountEqual(cause["races"], [race["id"] for race in report.findings])
        self.assertEqual((cause["fix"]["kind"], cause["fix"]["lock"]["name"]),
                         ("use_lock", "ENV_LOCK"))
        self.assertEqual({site["test"]: site["need"] for site in cause["fix"]["sites"]},
                         {"all_knobs_can_be_set": "nothing", "none_set_by_default": "lock"})

    def test_a_librarys_mutex_is_left_alone(self):
        self.check("advice/library_mutex.rs", "hold ENV_LOCK in opens_the_store, or")

    def test_the_suites_lock_is_named_though_neither_party_holds_it(self):
        self.check("advice/lock_elsewhere.rs",
                   "hold support::ENV_LOCK in sets_the_power and has_default_power,")

    def test_a_lock_within_a_function_is_had_by_calling_that(self):
        self.check("fix/edition_2021/tests/lock_function.rs",
                   "call lock_env() and hold its lock in writes_shell and reads_shell,")

    def test_readers_share_a_read_write_lock(self):
        self.check("advice/read_write_lock.rs", "hold ENV_LOCK for writing in runs_slowly, and "
                                                "hold ENV_LOCK for reading in stands_still")

    def test_a_suite_without_a_lock_gets_one(self):
        self.check("cases/race_far_apart.rs", "hold one static Mutex in both")

    def test_one_writer_is_changed_rather_than_many_readers(self):
        self.check("advice/many_readers.rs", "stop changing TMPDIR in survives_without_scratch, "
                                             "rather than lock 7 readers")


class Families(Following):
    def test_a_lock_for_each_call_is_taken_once(self):
        report = self.check("cases/race_lock_per_call.rs",
                            "take ENV_LOCK just once in high_level and low_level,")
        self.assertIn("hold ENV_LOCK, but not throughout", report.findings[0]["title"])

    def test_a_lock_held_around_another_variable_is_not_taken_twice(self):
        self.check("advice/lock_let_go.rs", "take ENV_LOCK just once in dims_then_checks_power,")

    def test_a_leftover_is_restored(self):
        self.check("cases/race_leaked_value.rs", "restore APP_OFFLINE before flag_goes_offline")

    def test_a_set_up_that_was_undone_is_restored(self):
        self.check("cases/race_once_undone.rs",
                   "restore VOLE_CONFIG before own_config_wins ends, to the value that it had")

    def test_a_test_that_needs_a_leftover_sets_it_itself(self):
        self.check("cases/race_needs_leftover.rs", "set OTTER_UNCHECKED in renames_a_den,",
                   "hold one static Mutex in both")

    def test_a_cached_value_gets_no_lock(self):
        report = self.check("cases/race_cached_root.rs",
                            "stop changing KILN_HOME in evicts_inside_scratch_root:")
        self.assertIn("a lock does not help", report.findings[0]["risk"])

    def test_a_stray_thread_is_joined(self):
        self.check("cases/race_detached_worker.rs", "join the thread before schedules_a_flush ends")

    def test_a_stray_thread_is_not_told_to_join_itself(self):
        result = self.call([harness.ENVRACE, "run", "--no-confirm", "--verbose", "--",
                            harness.build("advice/stray_beside_its_test.rs"), ONE_AT_A_TIME])
        self.assertIn("join the thread before a_starts_a_worker ends,", result.output)

    def test_a_shared_threads_client_is_named(self):
        self.check("cases/race_shared_worker.rs", "hold ENV_LOCK in has_no_home, and in any other")

    def test_a_walk_is_locked(self):
        self.check("cases/race_prefix_scan.rs", "hold ENV_LOCK in cache_is_off_by_default,")

    def test_the_working_folder_is_locked(self):
        self.check("cases/race_relative_file.rs", "hold CWD_LOCK in reads_relative_file, or use")

    def test_the_umask_is_locked(self):
        self.check("cases/race_tight_umask.rs", "hold one static Mutex in both")


class Crates(Following):
    """On a copy of test_crates.py's workspace, with the dependencies that it has built."""

    def cargo_test(self, suite):
        return self.envrace_run(
            ["cargo", "test", "--locked", "--workspace", "--test", suite, "--", ONE_AT_A_TIME],
            env={"CARGO_TARGET_DIR": harness.CACHE / "target"})

    def check_suite(self, package, suite, start):
        harness.require("cargo")
        shutil.copytree(harness.SUBJECTS / "crates", self.folder, dirs_exist_ok=True)
        # Another name, so that the shared build of SUITE stays as it is.
        path = self.folder / package / "tests" / f"advised_{suite}.rs"
        source = path.with_name(f"{suite}.rs").read_text()
        path.write_text(source)
        [advice] = advice_of(self.cargo_test(path.stem))
        self.assertEqual(advice[:len(start)], start, advice)
        text = self.call([harness.REPORTER]).stdout
        path.write_text(follow(source, [advice])[0])
        self.assert_cured(self.cargo_test(path.stem))
        return text

    def test_a_reader_is_marked_parallel(self):
        self.check_suite("with_serial_test", "racy_unmarked_reader",
                         "mark reads_default #[parallel], or")

    def test_keys_are_shown_and_are_merged(self):
        text = self.check_suite("with_serial_test", "racy_keys",
                                "replace #[serial(network)] with #[serial(settings)], or")
        self.assertRegex(text, r"overrides +holds #\[serial\(settings\)\]")
        self.assertRegex(text, r"reads_default +holds #\[serial\(network\)\]")

    def test_temp_env_gets_its_call(self):
        self.check_suite("with_temp_env", "racy_plain_reader", "wrap the body of reads_default in "
                         'temp_env::with_vars_unset([""; 0], || ...)')


class Hints(Example):
    def test_following_the_hint_gives_source_lines(self):
        def lines_of(**variables):
            self.record([*CARGO_TEST, "--release", "--lib"], env=variables, check=True)
            return self.call([harness.REPORTER]).stdout

        bare = lines_of()
        self.assertNotIn("src/runner.rs:", bare)
        hint = re.search(r"note: for source lines, build with (.*)", bare)[1]
        placed = lines_of(**dict(word.split("=") for word in hint.split()))
        self.assertIn("src/runner.rs:", placed)
        self.assertNotIn("for source lines", placed)

    def test_a_doctests_deleted_binary_is_no_warning(self):
        self.edit("Cargo.toml", "doctest = false", "")
        code = 'std::thread::spawn(|| std::env::set_var("APP_DOC", "1")).join().unwrap();'
        self.edit("src/lib.rs", "", f"//! ```\n//! {code}\n//! ```\n")
        self.record(CARGO_TEST, check=True)
        report = self.report("--variables", self.trace)
        self.assertIn("APP_DOC", [variable["name"] for variable in report.json["variables"]])
        self.assertEqual(report.json["warnings"], [])
