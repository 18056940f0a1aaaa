"""A memory race's risk is that of the libc and the wrappers that were really there."""
from pathlib import Path

import harness


class Risks(harness.Scenario):
    def setUp(self):
        super().setUp()
        if harness.DARWIN:
            harness.skip("this is about glibc and LD_PRELOAD")
        self.subject = harness.build("status/beside_a_write.c")


class Wrappers(Risks):
    def risks(self, use, *flags, order="{ours}:{theirs}"):
        wrapper = harness.build("status/locking_wrapper.c",
                                flags=("-shared", "-fPIC", "-ldl", *flags))
        self.trace.unlink(missing_ok=True)
        self.record([self.subject, use], check=True,
                    env={harness.PRELOAD: order.format(ours=harness.LIBRARY, theirs=wrapper)})
        return {race["kind"]: race["risk"] for race in self.report().findings}

    def test_one_lock_around_both_cures_the_crash_but_not_the_value(self):
        self.assertEqual(self.risks("UNRELATED"), {})
        self.assertEqual(self.risks("UNRELATED", order="{theirs}:{ours}"), {})
        self.assertEqual(self.risks("ADDED"), {"value": "wrong value"})

    def test_what_passes_by_the_lock_is_still_at_risk(self):
        for use, *flags in (["tzset"], ["spawn"], ["UNRELATED", "-DDROPS_EARLY"],
                            ["UNRELATED", "-DWRITES_SHARED"], ["UNRELATED", "-DFORGETS_UNSETENV"]):
            with self.subTest(use=use, flags=flags):
                self.assertIn("memory", self.risks(use, *flags))


class RedHat10(Risks):
    """Its glibc says 2.39, and has the safe getenv of 2.41. The reporter runs on it too."""

    def setUp(self):
        super().setUp()
        home = Path.home() / ".cache" / "envrace" / "glibc-rhel-10"
        harness.require(home)
        [loader] = home.glob("*/sysroot/lib64/ld-linux-*.so.?")
        cpu = harness.call(["cc", "-dumpmachine"], check=True).stdout.strip()
        self.on_it = [loader, "--library-path", f"{loader.parent}:/usr/lib/{cpu}"]
        if harness.call([*self.on_it, "/bin/true"]).status != 0:
            harness.skip("this CPU is too old for RHEL 10")

    def hazard(self, use):
        self.trace.unlink(missing_ok=True)
        self.record([*self.on_it, self.subject, use], check=True)
        report = self._json_report([*self.on_it, harness.REPORTER], [self.trace], {})
        [race] = [race for race in report.findings if race["kind"] == "memory"]
        self.assertIn("glibc 2.39", race["risk"])
        return race["hazard"]

    def test_a_lookup_cannot_crash_but_a_spawn_can_fail(self):
        self.assertEqual(self.hazard("UNRELATED"), "none")
        self.assertEqual(self.hazard("spawn"), "failed_start")

    def test_the_trace_tells_a_reporter_on_another_libc(self):
        self.record([*self.on_it, self.subject, "UNRELATED"], check=True)
        self.assertEqual([race["hazard"] for race in self.report().findings], ["none"])

    def test_the_library_misses_no_variable(self):
        subject = harness.build("status/lookups_beside_removals.c", "release")
        self.assertEqual(self.record([*self.on_it, subject], check=True).stdout, "0\n")


class Causes(Risks):
    def test_the_risk_of_a_cause_is_that_of_its_riskiest_race(self):
        suite = harness.build("advice/value_beside_memory.rs")
        report = self.envrace_run([suite, "--test-threads=1"])
        risks = {race["kind"]: race["risk"] for race in report.findings}
        worst = risks.get("memory", risks["value"])  # from glibc 2.41 on, getenv cannot crash
        self.assertIn(f"risk    {worst}", self.call([harness.REPORTER, self.trace]).stdout)
