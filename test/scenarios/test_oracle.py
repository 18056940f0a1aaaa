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

    def assert_agrees(self, report, races):
        for finding in report.findings:
            self.assertEqual(finding["kind"], "value", str(report))
            pairs = races.get(finding["variable"], ())
            self.assertTrue(any(set(pair) <= threads_in(finding) for pair in pairs),
                            f"no interleaving gives this finding: {report}")
        named = {item["variable"] for item in report.findings + report.suspects}
        self.assertLessEqual(set(races), named, str(report))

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
                self.assert_agrees(self.report(), races)
        self.assertTrue(len(SEEDS) / 5 < racy < len(SEEDS) * 4 / 5, f"{racy} programs are racy")

    def test_run_invents_no_race_clears_none_and_confirms_nearly_all(self):
        """A race that needs a certain order of a third thread may stay undecided."""
        racy = confirmed = 0
        for command, threads, races in self.each_program(SEEDS[::3]):
            with self.subTest(seed=command[1], threads=threads, races=races):
                report = self.envrace_run(command)
                self.assert_agrees(report, races)
                racy += len(races)
                confirmed += sum(item["evidence"] == "confirmed" for item in report.findings)
        self.assertGreaterEqual(confirmed, 0.9 * racy)
