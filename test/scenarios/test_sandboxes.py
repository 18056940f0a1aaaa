"""Under a seccomp filter the host lives, and envrace sees what it sees without one."""
import signal

import harness
import test_platforms

MODES = ("kill", "refuse", "allow")
SERIAL = "--test-threads=1"


class Seccomp(harness.Scenario):
    def setUp(self):
        super().setUp()
        test_platforms.require_linux()
        self.filter = harness.build("sandbox/filter.c")

    def test_the_filter_kills(self):
        self.assert_status(self.call([self.filter, "kill", "socket"]), -signal.SIGSYS)

    def test_the_platform_layer_works_under_each_filter(self):
        for mode in MODES:
            self.call([self.filter, mode, harness.BUILD / "test/platform/contract"], check=True)

    def test_long_names_are_still_read(self):
        program = harness.build("cases/race_long_names.rs")
        self.record([self.filter, "kill", program, SERIAL], check=True)
        report = self.report()
        self.assertEqual(report.summary(), [("value", "APP_TOKEN")], str(report))
        self.assertIn("configuration_loader::reads_token_from_environment",
                      harness.tests_of(report.findings[0]))

    def test_a_race_is_settled_and_its_twin_with_a_lock_on_the_heap_is_clean(self):
        for mode in MODES:
            racy, clean = (
                self.envrace_run([self.filter, mode, harness.build(f"twins/{name}"), SERIAL])
                for name in ("race_heap_lock.rs", "clean_heap_lock.rs"))
            self.assertEqual([bool(race["fails"]) for race in racy.findings], [True], str(racy))
            self.assert_clean(clean)
            self.assertEqual(clean.suspects + clean.blind_spots, [], str(clean))

    def test_a_filter_that_the_host_installs_later(self):
        self.record([harness.build("sandbox/own_filter.rs"), SERIAL], check=True)
        self.assert_clean(self.report())


class ToolLink(harness.Scenario):
    def test_a_launch_larger_than_the_pipe_arrives_whole(self):
        bulk = {f"BULK_{number}": "x" * 50000 for number in range(6)}
        report = self.envrace_run([harness.build("twins/race_heap_lock.rs"), SERIAL], env=bulk)
        self.assertEqual([bool(race["fails"]) for race in report.findings], [True], str(report))
