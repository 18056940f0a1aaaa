"""include/envrace.h, with and without the library."""
import harness

SOURCE = "api/annotated.c"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
THE_RACE = [("value", "APP_MODE")]


class Api(harness.Scenario):
    def report_on(self, mode, **how):
        self.trace.unlink(missing_ok=True)
        self.record([harness.build(SOURCE, **how), mode], check=True)
        return self.report()

    def assert_silent(self, report):
        self.assert_clean(report)
        self.assertFalse(report.suspects, str(report))

    def test_named_parties_race_though_they_ran_in_turn(self):
        report = self.report_on("parties")
        self.assertEqual(report.summary(), THE_RACE, str(report))
        self.assertEqual(harness.tests_of(report.findings[0]),
                         {"Settings.ChangesTheMode", "Settings.ReadsTheMode"})
        self.assert_silent(self.report_on("locked-parties"))

    def test_declared_lock_guards_and_is_named(self):
        self.assert_silent(self.report_on("lock"))
        report = self.report_on("one-side-locked")
        self.assertEqual(report.summary(), THE_RACE, str(report))
        self.assertEqual(harness.locks_of(report.findings[0]), {"the gate"})

    def test_two_holders_of_a_shared_lock_race(self):
        report = self.report_on("shared-lock")
        self.assertEqual([item["variable"] for item in report.findings + report.suspects],
                         ["APP_MODE"], str(report))

    def test_ignored_scopes_nest_and_end(self):
        self.assert_silent(self.report_on("ignore"))
        self.assertEqual(self.report_on("ignore-ended").summary(), THE_RACE)

    def test_every_kind_of_build_needs_no_linking_and_reaches_the_library(self):
        for compiler, language in (("cc", "-std=gnu99"), ("c++", "-std=c++11")):
            for placement in (("-fPIE", "-pie"), ("-fno-pie", "-no-pie")):
                how = {"compiler": compiler, "flags": (*STRICT, language, *placement)}
                with self.subTest(**how):
                    self.call([harness.build(SOURCE, **how), "parties"], check=True)
                    self.assertEqual(self.report_on("parties", **how).summary(), THE_RACE)

    def test_static_program_links_and_runs(self):
        self.call([harness.build(SOURCE, flags=(*STRICT, "-static")), "parties"], check=True)

    def test_disabled_header_calls_nothing(self):
        report = self.report_on("parties", flags=(*STRICT, "-DENVRACE_DISABLE"))
        self.assertFalse(report.findings + report.suspects, str(report))
