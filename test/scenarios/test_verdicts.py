"""What envrace may say, and when: blame, `why`, claims of a cure, and proofs left unfinished."""
import harness
from journal import Journal

SERIAL = "--test-threads=1"
CLAIMS_A_CURE = r"now prevented|is gone"


class Suite(harness.Scenario):
    def suite(self, *flags):
        """The command of a new build at one path, as after an edit."""
        built = harness.build("verdicts/suite.rs", flags=tuple(f"--cfg={flag}" for flag in flags))
        path = self.folder / "suite"
        path.unlink(missing_ok=True)
        path.write_bytes(built.read_bytes())
        path.chmod(0o755)
        return [path, SERIAL]

    def flaky(self):
        return {"JOURNAL": Journal(self).path}

    def race_on(self, report, variable):
        [race] = [race for race in report.findings if race["variable"] == variable]
        return race


class Blame(Suite):
    def test_only_the_variable_that_matters_is_blamed_and_all_its_tests_are_listed(self):
        report = self.envrace_run(self.suite(), env=self.flaky())
        self.assertEqual(self.race_on(report, "APP_MODE")["failing_tests"],
                         ["needs_default", "needs_default_too"])
        colour = self.race_on(report, "APP_COLOUR")
        self.assertEqual((colour["fails"], colour["failing_tests"]), (False, []))

    def test_fail_on_failing_passes_latent_races_only(self):
        for flags, level, status in (((), "failing", harness.RACES),
                                     (("locked",), "failing", harness.CLEAN),
                                     (("locked",), "race", harness.RACES)):
            self.assert_status(self.envrace_run(self.suite(*flags), "--fail-on", level), status)

    def test_sequential_keeps_leaks_and_drops_races_between_tests(self):
        self.assert_clean(self.envrace_run(self.suite(), "--sequential"))
        self.assert_clean(self.report())
        leaky = [harness.build("cases/race_needs_leftover.rs"), SERIAL]
        self.assertEqual([(race["kind"], race["fails"])
                          for race in self.envrace_run(leaky, "--sequential").findings],
                         [("leak", True)])

    def test_a_place_that_reads_once_is_not_taken_for_a_cache(self):
        report = self.envrace_run([harness.build("verdicts/lone_read.rs"), SERIAL])
        self.assertGreater(report.json["summary"]["reruns"], 0)
        self.assertNotIn("cached", [race["kind"] for race in report.findings + report.suspects])

    def test_two_victims_that_cannot_run_together_are_tried_apart(self):
        command = [harness.build("verdicts/one_port.rs"), SERIAL]
        journal = Journal(self)
        for options, overlaps in (["--sequential"], False), ([], True):
            report = self.envrace_run(command, *options)
            [leak] = [race for race in report.findings if race["kind"] == "leak"]
            self.assertEqual(leak["failing_tests"], ["a_serves", "b_serves"], str(report))
            self.assertEqual("overlapped" in journal.lines, overlaps)


class Why(Suite):
    def why(self, test, *options, flags=(), **more):
        return self.call([harness.ENVRACE, "why", *options, test, "--", *self.suite(*flags)],
                         **more)

    def test_names_the_variable_the_writer_and_a_replay_that_fails(self):
        result = self.why("needs_default")
        self.assert_status(result, harness.RACES)
        self.assertRegex(result.stdout, r"it reads APP_MODE\s+changed by sets_mode")
        self.assertRegex(result.stdout, r"failed +sets_mode paused after it wrote")
        self.assertNotIn("APP_COLOUR is", result.stdout)
        race = result.stdout.split("envrace replay ")[1].split()[0]
        self.assertIn("---- needs_default ", self.replay(race, ["./suite"]).stdout)

    def test_clears_a_test_that_is_flaky_by_itself(self):
        result = self.why("flaky_by_itself", env=self.flaky())
        self.assert_status(result, harness.CLEAN)
        self.assertIn("did not depend on the changed values", result.stdout)

    def test_clears_a_locked_test_and_one_that_reads_nothing(self):
        self.assert_status(self.why("needs_default", flags=("locked",)), harness.CLEAN)
        self.assert_status(self.why("unrelated"), harness.CLEAN)

    def test_finds_a_caller_that_was_not_the_first(self):
        command = [harness.build("cases/race_second_caller.rs"), SERIAL]
        result = self.call([harness.ENVRACE, "why", "b_stamps_a_receipt", "--", *command])
        self.assert_status(result, harness.RACES)

    def test_does_not_clear_without_its_reruns(self):
        self.assert_status(self.why("needs_default", "--budget=0"), harness.INCOMPLETE)

    def test_unknown_test_is_an_error(self):
        result = self.why("absent")
        self.assert_status(result, harness.TROUBLE)
        self.assertIn("no test named absent", result.stderr)


class Cures(Suite):
    def replay_after(self, *flags, filters=()):
        race = self.race_on(self.envrace_run(self.suite()), "APP_MODE")
        return self.replay(race["id"], [*self.suite(*flags), *filters])

    def test_replay_needs_no_command_and_shows_only_the_tests_involved(self):
        race = self.race_on(self.envrace_run(self.suite()), "APP_MODE")
        result = self.call([harness.ENVRACE, "replay", race["id"]])
        self.assert_status(result, 101)
        self.assertIn("---- needs_default ", result.stdout)
        self.assertNotIn("unrelated", result.output)
        self.assertNotRegex(result.output, CLAIMS_A_CURE)

    def test_a_lock_in_every_test_prevents_the_order(self):
        result = self.replay_after("locked")
        self.assert_status(result, 0)
        self.assertRegex(result.stderr, r"now prevented by \S*ENV_LOCK")

    def test_a_value_that_is_passed_in_is_gone(self):
        self.assertIn("the race is gone", self.replay_after("passed_in").stderr)

    def test_half_a_fix_is_no_cure(self):
        self.assertNotRegex(self.replay_after("half_locked").output, CLAIMS_A_CURE)

    def test_a_command_that_leaves_tests_out_shows_no_cure(self):
        result = self.replay_after("locked", filters=["sets_mode"])
        self.assertIn("does not run needs_default", result.stderr)

    def test_a_suite_that_exits_early_shows_no_cure(self):
        self.assertIn("not shown to be safe", self.replay_after("locked", "exits").stderr)

    def test_an_unchanged_program_is_never_called_cured(self):
        command = [harness.build("twins/clean_token_channel.rs"), SERIAL]
        self.record(command)
        report = self.report()
        [race] = report.findings + report.suspects
        result = self.replay(race["id"], command)
        self.assertIn("unchanged", result.stderr)
        self.assertNotRegex(result.output, CLAIMS_A_CURE)


class Unfinished(Suite):
    def test_a_test_that_exits_is_named_now_and_later(self):
        command = [*self.suite("passed_in", "exits"), "--skip", "flaky"]
        for report in self.envrace_run(command), self.report():
            self.assert_status(report, harness.INCOMPLETE)
            self.assertIn("z_exits", " ".join(report.blind_spots))
        self.assert_clean(self.envrace_run([*command, "--skip", "z_exits"]))

    def test_a_spent_budget_clears_nothing_now_or_later(self):
        for case, level in ("race_lock_per_call", "race"), ("race_one_side_locked", "failing"):
            command = [harness.build(f"cases/{case}.rs"), SERIAL]
            self.assert_status(self.envrace_run(command, "--budget=0", "--fail-on", level),
                               harness.INCOMPLETE)
            self.assert_status(self.report("--fail-on", level, self.trace), harness.INCOMPLETE)

    def test_fail_on_failing_does_not_pass_a_race_that_could_not_be_forced(self):
        command = [harness.build("verdicts/reads_once.rs"), SERIAL]
        report = self.envrace_run(command, "--fail-on=failing")
        self.assert_status(report, harness.INCOMPLETE)
        self.assertIn("did not repeat", report.findings[0]["reason"])

    def test_an_edited_putenv_buffer_stays_a_suspect(self):
        for flags, doubted in ((), ["APP_MODE"]), (("-DUNEDITED",), []):
            report = self.envrace_run([harness.build("verdicts/edited_buffer.c", flags=flags)])
            self.assertEqual([race["variable"] for race in report.findings + report.suspects],
                             doubted, str(report))
