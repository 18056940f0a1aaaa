"""Real `cargo test` on suites that lock with serial_test, temp-env, tokio and parking_lot."""
import harness

WORKSPACE = harness.SUBJECTS / "crates"
CARGO = {"CARGO_TARGET_DIR": harness.CACHE / "target"}

# suite: (whether one serial trace must give a finding and not just a suspect, the lock to name)
RACY = {
    "racy_current_thread": (True, "ENV_LOCK"),
    "racy_keys": (False, None),
    "racy_multi_thread": (True, "ENV_LOCK"),
    "racy_mutex": (True, "ENV_LOCK"),
    "racy_plain_reader": (True, "temp"),
    "racy_rwlock": (False, None),
    "racy_unmarked_reader": (True, "serial"),
}


class Crates(harness.Scenario):
    profile_flags = []

    @classmethod
    def setUpClass(cls):
        harness.require("cargo")
        cls.cargo_test = ["cargo", "test", "--locked", "--workspace", *cls.profile_flags]
        with harness.locked("target"):
            fetched = harness.call(["cargo", "fetch", "--locked"], cwd=WORKSPACE, timeout=300)
            if fetched.status != 0:
                harness.skip(f"cargo cannot fetch the crates: {fetched.stderr.strip()}")
            harness.call([*cls.cargo_test, "--no-run"], cwd=WORKSPACE, env=CARGO, timeout=600,
                         check=True)

    def command(self, suite, threads):
        return [*self.cargo_test, "--offline", "--test", suite, "--", f"--test-threads={threads}"]

    def report_on(self, suite, threads):
        self.record(self.command(suite, threads), cwd=WORKSPACE,
                    env={**CARGO, "ENVRACE_TRACE": self.trace}, check=threads == 1)
        return self.report()

    def run_on(self, suite):
        return self.envrace_run(self.command(suite, 2), "--trace", self.trace, cwd=WORKSPACE,
                                env=CARGO)

    def the_race(self, report, candidates):
        self.assertEqual([(item["kind"], item["variable"]) for item in candidates],
                         [("value", "APP_URL")], str(report))
        self.assertEqual(harness.tests_of(candidates[0]), {"overrides", "reads_default"})
        return candidates[0]

    def check_racy(self, suite):
        certain, lock = RACY[suite]
        with self.subTest("report, one test at a time"):
            report = self.report_on(suite, 1)
            race = self.the_race(report, report.findings + ([] if certain else report.suspects))
            if lock:
                self.assertIn(lock, " ".join(harness.locks_of(race)), str(report))
        with self.subTest("report, side by side"):
            report = self.report_on(suite, 2)
            self.the_race(report, report.findings + report.suspects)
        with self.subTest("run and replay"):
            report = self.run_on(suite)
            race = self.the_race(report, report.findings)
            self.assertNotEqual(race["evidence"], "predicted", str(report))
            replayed = self.replay(race["id"], self.command(suite, 2), "--trace", self.trace,
                                   cwd=WORKSPACE, env=CARGO)
            self.assert_status(replayed, 101)

    def check_fixed(self, suite):
        for threads in (1, 2):
            with self.subTest("report", threads=threads):
                self.assert_clean(self.report_on(suite, threads))
        with self.subTest("run"):
            report = self.run_on(suite)
            self.assert_clean(report)
            self.assertFalse(report.suspects, str(report))


def suites(name, profile_flags):
    def test_of(suite):
        check = Crates.check_racy if suite.startswith("racy") else Crates.check_fixed
        return lambda self: check(self, suite)

    tests = {f"test_{path.stem}": test_of(path.stem) for path in WORKSPACE.glob("*/tests/*.rs")}
    return type(name, (Crates,), {"__module__": __name__, "profile_flags": profile_flags, **tests})


Debug = suites("Debug", [])
Release = suites("Release", ["--release"])
