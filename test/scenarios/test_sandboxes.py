"""Under a seccomp filter the host lives, and envrace sees what it sees without one."""
import signal

import harness
import test_platforms
from recording import Recording

MODES = ("kill", "refuse", "allow")
SERIAL = "--test-threads=1"


class Seccomp(harness.Scenario):
    def setUp(self):
        super().setUp()
        test_platforms.require_linux()
        self.filter = harness.build("sandbox/filter.c")

    def test_the_filter_kills(self):
        for mode in "kill", "strict":
            self.assert_status(self.call([self.filter, mode, "socket"]), -signal.SIGSYS)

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

    def test_recording_needs_only_the_documented_calls(self):
        program = harness.build("hosts/std_calls.rs")
        self.record([self.filter, "strict", program, SERIAL, "walks", "uses_the_folder"],
                    check=True)
        recording = Recording(self.trace)
        self.assertTrue(recording.of("walk") and recording.of("chdir"), recording.records)

    def test_reruns_and_controls_need_no_others(self):
        """The filter is linked in, since a rerun starts the test binary by itself."""
        installer = harness.build("sandbox/filter.c", flags=("-DON_LOAD", "-c", "-fPIC"))
        program = harness.build("sandbox/every_resource.rs", flags=(f"-Clink-arg={installer}",))
        report = self.envrace_run([program, SERIAL])
        self.assertEqual(sorted(race["variable"] for race in report.findings if race["fails"]),
                         ["<cwd>", "<umask>", "APP_MODE"], str(report))
        self.assertEqual(report.blind_spots, [])

    def test_a_host_that_a_filter_kills_is_not_called_clean(self):
        """The subject's own pipe is not among the ordinary calls."""
        program = harness.build("cases/race_child_inherits.rs")
        report = self.envrace_run([self.filter, "strict", program, SERIAL])
        self.assertEqual((report.status, report.complete), (128 + signal.SIGSYS, False))
        self.assert_status(self.record([self.filter, "strict", program, SERIAL]), -signal.SIGSYS)
        self.assert_status(self.report(), harness.INCOMPLETE)

    def test_a_filter_that_the_host_installs_later(self):
        self.record([harness.build("sandbox/own_filter.rs"), SERIAL], check=True)
        self.assert_clean(self.report())


class ToolLink(harness.Scenario):
    def test_a_launch_larger_than_the_pipe_arrives_whole(self):
        bulk = {f"BULK_{number}": "x" * 50000 for number in range(6)}
        report = self.envrace_run([harness.build("twins/race_heap_lock.rs"), SERIAL], env=bulk)
        self.assertEqual([bool(race["fails"]) for race in report.findings], [True], str(report))
