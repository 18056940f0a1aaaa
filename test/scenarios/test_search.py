"""The search's depth, its blame, and what it makes of loops, caches and odd failures."""
import harness
from journal import Journal

SERIAL = "--test-threads=1"


class Searched(harness.Scenario):
    def command(self, name, *flags, profile="debug"):
        return [harness.build(f"{name}.rs", profile, flags=tuple(f"--cfg={f}" for f in flags)),
                SERIAL]

    def failing(self, report):
        return sorted((race["kind"], race["variable"]) for race in report.findings if race["fails"])


class Depth(Searched):
    def test_a_latent_race_gives_its_depth_in_every_form(self):
        command = self.command("cases/latent_folder_stays")
        for options, depth in ((), 2), (("--depth=5",), 5):
            [race] = self.envrace_run(command, *options).findings
            self.assertEqual((race["latent"], race["depth"]), (True, depth))
            self.assertEqual(self.report().findings[0]["depth"], depth)
        text = self.call([harness.ENVRACE, "run", "--", *command]).output
        self.assertIn("tried, to depth 2", text)

    def test_a_test_with_many_views_stops_at_a_stated_depth_that_the_option_raises(self):
        command = self.command("search/many_writers")
        shallow = self.envrace_run(command)
        self.assert_clean(shallow)
        self.assertRegex(" ".join(shallow.json["notes"]), r"no test noticed .* to depth 1$")
        self.assertEqual(self.failing(self.envrace_run(command, "--depth=2", "--jobs=2")),
                         [("value", "APP_a1"), ("value", "APP_a2")])

    def test_why_does_not_clear_a_test_that_needs_two_writers(self):
        command = self.command("cases/race_two_writers_at_once")
        self.assert_status(self.call([harness.ENVRACE, "why", "a_reader", "--", *command]),
                           harness.RACES)

    def test_a_writer_that_only_steers_another_is_tried_and_blamed(self):
        report = self.envrace_run(self.command("search/steered_writer"))
        self.assertEqual(self.failing(report), [("value", "APP_COLOUR"), ("value", "APP_PLAIN")])
        twin = self.envrace_run(self.command("search/steered_writer", "harmless"))
        self.assertEqual([race["latent"] for race in twin.findings], [True, True], str(twin))

    def test_a_value_may_be_made_from_another_tests(self):
        for how in (), ("walks",):
            report = self.envrace_run(self.command("search/both_prepend", *how))
            self.assertEqual(self.failing(report), [("value", "APP_PATH")], str(report))
            twin = self.envrace_run(self.command("search/both_prepend", "replaces", *how))
            self.assertEqual([race["latent"] for race in twin.findings], [True], str(twin))

    def test_depth_2_is_not_claimed_where_a_steered_test_writes_a_new_variable(self):
        for flags, depth in (["unrecorded"], 1), (["unrecorded", "harmless"], 2):
            [race] = self.envrace_run(self.command("search/steered_writer", *flags)).findings
            self.assertEqual((race["variable"], race["depth"]), ("APP_PLAIN", depth))

    def test_bad_numbers_are_refused(self):
        for option in "--depth=0", "--depth=17", "--depth=two", "--jobs=-1", "--jobs=201":
            for verb in ["run"], ["why", "a_test"]:
                result = self.call([harness.ENVRACE, *verb, option, "--", "true"])
                self.assert_status(result, harness.TROUBLE)
                self.assertIn(f"{option.split('=')[0]} takes a number from 1 to", result.stderr)


class Paths(Searched):
    def check(self, name, module, *races):
        """MODULE fails through RACES, and its correct twin is silent. Returns its last report."""
        for profile in harness.PROFILES:
            twin = self.envrace_run([*self.command(name, "correct", profile=profile),
                                     f"{module}::"])
            self.assertEqual((twin.status, twin.suspects), (harness.CLEAN, []), str(twin))
            report = self.envrace_run([*self.command(name, profile=profile), f"{module}::"])
            self.assertEqual(self.failing(report), list(races), str(report))
        return report

    def test_when_a_set_up_is_made_matters_beside_other_writes(self):
        if harness.DARWIN:
            harness.skip("on macOS a set-up by hand stays a suspect")
        for module, kind in (("two_set_ups", "value"), ("second_of_three", "leak"),
                             ("saved_too_early", "value"), ("undone_once", "leak"),
                             ("undone_flag", "leak"), ("lands_in_a_change", "value")):
            self.check("search/contested_set_up", module, (kind, "APP_STORE"))

    def test_a_read_that_comes_to_light_faces_writers_that_had_met_no_one(self):
        self.check("search/conditional_calls", "second_read",
                   ("value", "APP_PLAIN"), ("value", "APP_PROXY"))

    def test_a_lock_on_one_branch_guards_no_other(self):
        self.check("search/conditional_calls", "lock_on_one_branch", ("value", "APP_PROXY"))

    def test_a_lock_does_not_cover_a_helper_that_is_joined_after_it(self):
        self.check("search/conditional_calls", "undone_by_a_helper", ("value", "APP_PROXY"))

    def test_a_lock_that_soon_gives_up_is_waited_out(self):
        self.check("search/timed_lock", "tests", ("value", "APP_MODE"))

    def test_a_short_wait_for_a_tests_own_worker_is_not_waited_out(self):
        report = self.envrace_run([*self.command("search/timed_lock", "correct"), "own_worker::"])
        self.assertEqual(report.findings + report.suspects, [], str(report))

    def test_a_lock_that_only_a_rerun_holds_clears_nothing(self):
        if harness.DARWIN:
            harness.skip("on macOS a Rust mutex is not sampled")
        [race] = self.check("search/conditional_calls", "poisoned").findings
        self.assertRegex(race["reason"], "b_reads held LOCK in a rerun, but not in the recording")

    def test_what_a_value_names_may_change_while_the_value_stays(self):
        before_a_call = () if harness.DARWIN else ("removed_before_the_undoing",
                                                   "removed_under_the_reader")
        for module in ("written_after_the_set", "counted_after_the_set",
                       "empty_between_two_uses", *before_a_call):
            with self.subTest(module=module):
                report = self.envrace_run([*self.command("search/later_moments"), f"{module}::"])
                self.assertEqual(self.failing(report), [("value", "APP_HOME")], str(report))
                twin = self.envrace_run([*self.command("search/later_moments", "harmless"),
                                         f"{module}::"])
                self.assertEqual([race["latent"] for race in twin.findings], [True], str(twin))

    def test_a_cache_is_filled_in_a_change_that_follows_a_set_up(self):
        self.check("search/contested_set_up", "cached_afterwards", ("cached", "APP_STORE"))

    def test_a_set_up_that_ends_with_another_first_caller_is_not_cleared(self):
        for module, victim in ("owned_by_its_maker", "it"), ("made_to_order", "memory"):
            report = self.check("search/contested_set_up", module)
            self.assert_status(report, harness.INCOMPLETE)
            self.assertIn(f"a_needs_{victim} failed in one order", report.suspects[0]["reason"])

    def test_a_cache_may_be_reset_and_filled_in_a_change(self):
        self.check("search/reset_cache", "tests", ("cached", "APP_MODE"))

    def test_a_cache_may_hold_the_folder_or_a_childs_answer(self):
        self.check("search/cached_folder", "folder", ("cached", "<cwd>"))
        self.check("search/cached_folder", "child", ("cached", "APP_MODE"))


class FirstCallers(Searched):
    def test_every_test_that_could_make_a_librarys_only_read_is_named(self):
        if harness.DARWIN:
            harness.skip("a lookup of another name is harmless on macOS")
        env = {"STORE": harness.build("search/store.c", flags=("-shared", "-fPIC"))}
        [race] = self.envrace_run(self.command("search/first_callers"), env=env).findings
        self.assertEqual(set(race["parties"]), {"writes", *(f"{x}_opens" for x in "bcdefg")})
        twin = self.envrace_run(self.command("search/first_callers", "locked"), env=env)
        self.assertEqual(twin.findings + twin.suspects, [], str(twin))
        unsure = self.envrace_run(self.command("search/first_callers", "locked", "late"), env=env)
        self.assertIn("h_opens_last did not pass by itself", unsure.suspects[0]["reason"])


class Blame(Searched):
    def test_failures_that_the_controls_share_do_not_excuse_a_later_one(self):
        report = self.envrace_run(self.command("search/shared_failures"))
        self.assertEqual(self.failing(report), [("value", "APP_MODE")], str(report))
        twin = self.envrace_run(self.command("search/shared_failures", "harmless"))
        self.assertEqual(self.failing(twin), [], str(twin))

    def test_a_tests_own_read_is_told_from_its_childs(self):
        for name, race in (("child_blamed", ("value", "KETTLE_MODE")),
                           ("child_matters", ("inherit", "APP_MODE"))):
            self.assertEqual(self.failing(self.envrace_run(self.command(f"search/{name}"))), [race])

    def test_what_a_failing_test_leaves_is_no_leak(self):
        report = self.envrace_run(self.command("search/false_leak"))
        self.assertIn(("value", "KETTLE_SHELF"), self.failing(report))
        self.assertEqual({race["kind"] for race in report.findings + report.suspects}, {"value"})

    def test_a_failure_that_no_control_explains_clears_nothing(self):
        command, env = self.command("search/fails_once"), {"JOURNAL": Journal(self).path}
        for report in self.envrace_run(command, env=env), self.report():
            self.assert_status(report, harness.INCOMPLETE)
            self.assertIn("failed in only 1 of", report.suspects[0]["reason"])
        report = self.envrace_run(self.command("search/fails_once", "harmless"), env=env)
        self.assertEqual((report.status, report.suspects), (harness.CLEAN, []))

    def test_one_unexplained_failure_does_not_explain_another(self):
        env = {"JOURNAL": Journal(self).path}
        report = self.envrace_run(self.command("search/fails_once_each"), env=env)
        self.assert_status(report, harness.INCOMPLETE)
        self.assertEqual(report.suspects[0]["variables"], ["APP_MODE", "APP_SEED"])

    def test_a_failure_that_only_company_causes_is_explained_once_and_hides_no_race(self):
        journal = Journal(self)
        env = {"JOURNAL": journal.path}
        report = self.envrace_run(self.command("search/fails_in_company"), env=env)
        self.assertEqual((report.status, report.suspects), (harness.CLEAN, []), str(report))
        self.assertLess(len(journal.lines), 150)
        report = self.envrace_run(self.command("search/fails_in_company", "racy"), env=env)
        self.assertEqual(self.failing(report), [("value", "APP_SEED")])

    def test_orders_wait_for_the_controls_of_the_first_failure(self):
        report = self.envrace_run(self.command("search/every_value_fails"), "--jobs=1")
        self.assertEqual(self.failing(report), [("value", "APP_SEED")])
        self.assertLess(report.json["summary"]["reruns"], 22)


class Shapes(Searched):
    def test_a_read_write_lock_is_not_learnt_pair_by_pair(self):
        report = self.envrace_run([harness.build("search/spawns_under_rwlock.rs"),
                                   "--test-threads=8"])
        self.assertEqual(report.findings + report.suspects, [], str(report))
        self.assertLess(report.json["summary"]["reruns"], 40)

    def test_every_turn_of_a_long_loop_is_covered_in_a_few_reruns(self):
        report = self.envrace_run(self.command("search/long_loop"))
        self.assertEqual((report.status, report.suspects), (harness.CLEAN, []), str(report))
        self.assertLess(report.json["summary"]["reruns"], 30)
        self.assertEqual(self.failing(self.envrace_run(self.command("search/long_loop", "racy"))),
                         [("value", "APP_PORT")])

    def test_a_reader_that_writes_follows_the_others_in_their_rerun(self):
        report = self.envrace_run(self.command("search/walkers_that_write"))
        self.assertEqual((report.status, report.suspects), (harness.CLEAN, []), str(report))
        self.assertLess(report.json["summary"]["reruns"], 95)
        report = self.envrace_run(self.command("search/walkers_that_write", "racy"))
        self.assertEqual(self.failing(report), [("value", "APP_SEED")])

    def test_threads_that_are_left_behind_are_tried_together(self):
        report = self.envrace_run(self.command("search/idle_threads"))
        self.assertEqual(report.findings + report.suspects, [], str(report))
        self.assertLess(report.json["summary"]["reruns"], 8)
        [race] = self.envrace_run(self.command("search/idle_threads", "racy")).findings
        self.assertEqual(race["variable"], "APP_SEED")

    def test_a_loop_of_children_is_not_split_at_every_turn(self):
        report = self.envrace_run(self.command("cases/clean_child_killed_at_once"))
        self.assertEqual((report.status, report.suspects), (harness.CLEAN, []), str(report))
        self.assertLess(report.json["summary"]["reruns"], 30)

    def test_tests_that_all_fail_each_other_are_not_tried_in_every_pair(self):
        report = self.envrace_run(self.command("search/all_clear_all"))
        self.assertEqual(self.failing(report), sorted(("value", f"VENDOR_{n}") for n in range(12)))
        self.assertLess(report.json["summary"]["reruns"], 300)
        (detail,) = (race for race in report.findings if race["variable"] == "DETAIL_0")
        self.assertFalse(detail["latent"], str(report))
        self.assertIn("orders fail through VENDOR_0 anyway", detail["reason"])
        self.assert_clean(self.envrace_run(self.command("search/all_clear_all", "locked")))

    def test_a_cache_in_a_map(self):
        for profile in harness.PROFILES:
            report = self.envrace_run(self.command("search/cache_in_map", profile=profile))
            self.assertEqual(self.failing(report), [("cached", "APP_REGION")], str(report))
        report = self.envrace_run(self.command("search/cache_in_map", "walks"))
        self.assertEqual(self.failing(report), [("cached", "APP_REGION")], str(report))
        for flags in ("direct",), ("direct", "walks"):
            report = self.envrace_run(self.command("search/cache_in_map", *flags))
            self.assertEqual((report.status, report.suspects), (harness.CLEAN, []), str(report))

    def test_a_relative_path_that_no_hook_sees(self):
        if harness.DARWIN:
            harness.skip("the subject makes Linux's system calls")
        (self.folder / "fixture").touch()
        command = self.command("search/unseen_path")
        report = self.envrace_run(command)
        self.assertEqual(self.failing(report), [("value", "<cwd>")], str(report))
        self.assert_status(self.replay(report.findings[0]["id"], command), 101)
        report = self.envrace_run(self.command("search/unseen_path", "absolute"))
        self.assertEqual((report.status, report.suspects), (harness.CLEAN, []), str(report))
