"""The analysis against a brute-force search. ORACLE_SEEDS=FIRST:END tries other programs."""
import os
import re

import harness
import oracle

SEEDS = range(*map(int, os.environ.get("ORACLE_SEEDS", "0:150").split(":")))


def threads_in(finding):
    names = (re.fullmatch(r"p\d+_t(\d)", name or "") for name in harness.functions_of(finding))
    return {int(name[1]) for name in names if name}


class Oracle(harness.Scenario):
    def each_program(self, seeds):
        """(command, threads, races) for each seed."""
        programs = {seed: oracle.generate(seed) for seed in seeds}
        source = self.folder / "programs.c"
        source.write_text(oracle.c_source({seed: programs[seed][0] for seed in seeds}))
        binary = harness.compile_to(self.folder / "programs", source)
        for seed, (threads, races) in programs.items():
            self.trace.unlink(missing_ok=True)
            yield [binary, str(seed)], threads, races

    def assert_findings_are_real(self, report, races):
        for finding in report.findings:
            self.assertEqual(finding["kind"], "value", str(report))
            pairs = races.get(finding["variable"], ())
            self.assertTrue(any(set(pair) <= threads_in(finding) for pair in pairs),
                            f"no interleaving gives this finding: {report}")

    def test_search_knows_simple_programs(self):
        write, read = ("set", "ORACLE_A"), ("get", "ORACLE_A")
        create, join, lock, unlock = ("create", 1), ("join", 1), ("lock", 0), ("unlock", 0)
        self.assertEqual(oracle.search([[create, write, join], [read]]), {"ORACLE_A": {(0, 1)}})
        self.assertEqual(oracle.search([[write, create, join, write], [read]]), {})
        self.assertEqual(oracle.search([[create, lock, write, unlock, join],
                                        [lock, read, unlock]]), {})
        self.assertIsNone(oracle.search([[create, lock, join, unlock], [lock, unlock]]))

    def test_report_invents_no_race_and_misses_none(self):
        racy = 0
        for command, threads, races in self.each_program(SEEDS):
            racy += bool(races)
            with self.subTest(seed=command[1], threads=threads, races=races):
                self.record(command, check=True)
                report = self.report()
                self.assert_findings_are_real(report, races)
                named = {item["variable"] for item in report.findings + report.suspects}
                self.assertLessEqual(set(races), named, str(report))
        self.assertTrue(len(SEEDS) / 5 < racy < len(SEEDS) * 4 / 5, f"{racy} programs are racy")

    def test_run_finds_exactly_the_racy_variables(self):
        for command, threads, races in self.each_program(SEEDS[::4]):
            with self.subTest(seed=command[1], threads=threads, races=races):
                report = self.envrace_run(command)
                self.assert_findings_are_real(report, races)
                self.assertEqual({finding["variable"] for finding in report.findings}, set(races),
                                 str(report))
