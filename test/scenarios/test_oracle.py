"""Verdicts on random programs against the truth. ORACLE_SEEDS=FIRST:END tries other programs."""
import dataclasses
import os
import re

import harness
import oracle
import rust_oracle
import view_oracle
from journal import Journal
from rust_oracle import Section, Test
from view_oracle import FIRST_STEERED_SEED, FIRST_VARIED_SEED


def seeds_or(default):
    return range(*map(int, os.environ.get("ORACLE_SEEDS", default).split(":")))


SEEDS = seeds_or("0:150")
USUAL_SUITES = 16
RUST_SEEDS = seeds_or(f"0:{USUAL_SUITES}")
USUAL_VIEW_SUITES = 40
HARD_VIEW_SEEDS = (
    1150,  # three walks, and two writers that each loop over two variables
    2023,  # the writer has to end after the last read, and first needs that read's lock
    10013,  # a lock has to be handed over by the later of two tests that took it
    10036,  # a writer that is kept apart from the others undoes what one of them has left
    10408,  # in a control, the reader starts its shell before the test that woke it has paused
)
VIEW_SEEDS = (seeds_or("") if "ORACLE_SEEDS" in os.environ else
              [*range(USUAL_VIEW_SUITES), *range(FIRST_VARIED_SEED, FIRST_VARIED_SEED + 12),
               *range(FIRST_STEERED_SEED, FIRST_STEERED_SEED + 8), *HARD_VIEW_SEEDS])
HARD_THREAD_SEEDS = (
    4,  # two writers, and three stops
    15,  # the reader walks the environment
    10013,  # five stops
)
THREAD_SEEDS = (seeds_or("") if "ORACLE_SEEDS" in os.environ else
                [*range(4), *range(6, 12), *range(FIRST_VARIED_SEED + 2, FIRST_VARIED_SEED + 8),
                 *HARD_THREAD_SEEDS])
DEEP_ENOUGH = 6  # stops, for three reads and two writers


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


class RustOracle(harness.Scenario):
    def run_suite(self, seed, tests):
        """Seeds take turns through both profiles, on one test thread and on four."""
        source = self.folder / str(seed) / "suite.rs"
        source.parent.mkdir()
        source.write_text(rust_oracle.source(tests))
        binary = harness.compile_to(source.with_suffix(""), source, harness.PROFILES[seed % 2])
        self.trace.unlink(missing_ok=True)
        report = self.envrace_run([binary, f"--test-threads={(1, 4)[seed // 2 % 2]}"],
                                  "--variables")
        binary.unlink()
        return report

    def assert_race(self, finding, truth, tests):
        self.assertEqual((finding["verdict"], finding["fails"]), ("confirmed", bool(truth.victims)))
        self.assertLessEqual(harness.tests_of(finding), truth.racers)
        blamed = set(finding["failing_tests"])
        self.assertLessEqual(blamed, truth.victims)
        # Once a race fails a test, writers are no longer tried against each other.
        readers = {test.name for test in tests for section in test.sections
                   if section.variable == finding["variable"] and not section.writes}
        self.assertLessEqual(truth.victims & readers, blamed)
        # A flaky test's failures may leave it open whether any test notices.
        if truth.victims or not any(test.pattern and test.name in truth.racers for test in tests):
            self.assertEqual(finding["latent"], not truth.victims)

    def assert_agrees(self, report, tests):
        truths = rust_oracle.truths(tests)
        racy = sorted(name for name, truth in truths.items() if truth.racers)
        self.assertEqual(report.summary(), [("value", name) for name in racy])
        self.assertEqual(report.suspects, [])
        for finding in report.findings:
            self.assert_race(finding, truths[finding["variable"]], tests)
        guarded = {variable["name"] for variable in report.json["variables"]
                   if variable["state"] == "guarded"}
        self.assertEqual(guarded, set(truths) - set(racy))
        fails_at_first = any(test.pattern.startswith("1") for test in tests)
        self.assert_status(report, harness.RACES if racy else 101 * fails_at_first)

    def test_truths_of_simple_suites(self):
        def verdict(writer_holds, **other):
            tests = [Test("one", [Section("A", writes=True, holds=writer_holds)]),
                     Test("other", [Section("A", **other)])]
            return rust_oracle.truths(tests)["A"].verdict

        mutex, shared = {"FIRST": "lock"}, {"THIRD": "read"}
        self.assertEqual(verdict(mutex, sensitive=True), "fails")
        self.assertEqual(verdict(mutex, sensitive=True, holds={"SECOND": "lock"}), "fails")
        self.assertEqual(verdict(shared, sensitive=True, holds=shared), "fails")
        self.assertEqual(verdict(mutex), "latent")
        self.assertEqual(verdict(mutex, writes=True), "latent")
        self.assertEqual(verdict(mutex, sensitive=True, holds=mutex), "guarded")
        self.assertEqual(verdict({"THIRD": "write"}, sensitive=True, holds=shared), "guarded")

    def test_the_usual_seeds_hold_every_verdict_with_and_without_a_flaky_test(self):
        seen = set()
        for tests in map(rust_oracle.generate, range(USUAL_SUITES)):
            flaky = {section.variable for test in tests if test.pattern
                     for section in test.sections}
            seen |= {(truth.verdict, name in flaky)
                     for name, truth in rust_oracle.truths(tests).items()}
        self.assertEqual(len(seen), 6, seen)

    def test_run_tells_failing_latent_and_guarded_apart(self):
        journal = Journal(self)
        for seed in RUST_SEEDS:
            with self.subTest(seed=seed):
                journal.lines.clear()
                tests = rust_oracle.generate(seed)
                report = self.run_suite(seed, tests)
                try:
                    self.assert_agrees(report, tests)
                except AssertionError as cause:
                    raise AssertionError(f"{rust_oracle.source(tests)}{report}") from cause


class ViewOracle(harness.Scenario):
    mostly_waits = True  # for the readers that hang

    def test_truths_of_simple_suites(self):
        def views(reader, *writers):
            return {values for values, _ in view_oracle.views([reader, *writers])}

        read, change = ("named", "A"), [("set", "A", "1a"), ("set", "A", "")]
        part = view_oracle.Section
        self.assertEqual(views([part([read], turns=2)], [part(change)]),
                         {("", ""), ("", "1a"), ("1a", ""), ("1a", "1a")})
        self.assertEqual(views([part([read], "mutex", 2)], [part(change, "mutex")]), {("", "")})
        self.assertEqual(views([part([read], "mutex", 2)], [part(change[:1], "mutex")]),
                         {("", ""), ("", "1a"), ("1a", "1a")})

    def test_the_usual_seeds_hold_every_kind_of_suite(self):
        suites = [view_oracle.generate(seed) for seed in range(USUAL_VIEW_SUITES)]
        failing = [suite for suite in suites if suite.can_fail]
        self.assertEqual({suite.failure for suite in failing}, set(view_oracle.FAILURES))
        self.assertTrue(any(suite.needs_ending for suite in failing))
        self.assertLess(len(failing), 0.8 * len(suites))

    def test_a_suite_is_blamed_just_if_it_can_fail(self):
        suites = [view_oracle.generate(seed) for seed in VIEW_SEEDS]
        source = self.folder / "suites.rs"
        source.write_text(view_oracle.source(suites))
        binaries = [harness.compile_to(self.folder / profile, source, profile)
                    for profile in harness.PROFILES]
        for seed, suite in zip(VIEW_SEEDS, suites):
            with self.subTest(seed=seed):
                self.trace.unlink(missing_ok=True)
                report = self.envrace_run([binaries[seed % 2], f"{suite.name}::",
                                           "--test-threads=1"], "--fail-on=failing")
                blamed = {test for race in report.findings for test in race["failing_tests"]}
                due = ({f"{suite.name}::reader"}, harness.RACES) if suite.can_fail else (set(), 0)
                text = "\n".join(view_oracle.module(suite))
                self.assertEqual((blamed, report.status), due, f"\n{text}{report}")

    def test_plain_threads_are_blamed_just_if_they_can_fail(self):
        """Where the search stops short of a failure, it must say so, and find it when asked to."""
        for seed in THREAD_SEEDS:
            suite = dataclasses.replace(view_oracle.generate(seed), needs_ending=False,
                                        failure="panic")
            source = self.folder / "threads.rs"
            source.write_text(view_oracle.program(suite))
            binary = harness.compile_to(self.folder / "threads", source, harness.PROFILES[seed % 2],
                                        test=False)
            with self.subTest(seed=seed):
                report = self.run_threads(binary)
                depths = [race["depth"] for race in report.findings if race["latent"]]
                if suite.can_fail and not report.status and min(depths, default=99) < DEEP_ENOUGH:
                    report = self.run_threads(binary, f"--depth={min(depths) + 1}")
                self.assertEqual(report.status, harness.RACES * suite.can_fail,
                                 "\n".join([*view_oracle.module(suite), str(report)]))

    def run_threads(self, binary, *options):
        self.trace.unlink(missing_ok=True)
        (self.folder / "has_run").unlink(missing_ok=True)
        return self.envrace_run([binary], "--fail-on=failing", *options)
