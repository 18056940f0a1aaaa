"""What only reruns show of a program without tests."""
import harness


class PlainProgram(harness.Scenario):
    def setUp(self):
        super().setUp()
        self.program = harness.build("services/plain_threads.c")
        (self.folder / "marker").touch()

    def assert_fails_and_its_twin_does_not(self, command, variable):
        report = self.envrace_run(command)
        self.assertEqual(report.summary(), [("value", variable)], str(report))
        self.assertEqual(len(report.findings[0]["failures"]), 1, str(report))
        twin = self.envrace_run([*command, "locked"])
        self.assertEqual((twin.findings + twin.suspects, twin.status), ([], 0), str(twin))


class Threads(PlainProgram):
    def test_a_change_of_folder(self):
        self.assert_fails_and_its_twin_does_not([self.program, "folder"], "<cwd>")

    def test_an_unrelated_condition(self):
        self.assert_fails_and_its_twin_does_not([self.program, "condition"], "APP_MODE")
