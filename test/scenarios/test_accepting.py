"""Living with findings: baselines, suppressions, shards and packed traces."""
import json
import shutil

import harness
from harness import CLEAN, INCOMPLETE, RACES, TROUBLE
from reported import READER, WRITER, Reported, line_of


class Baselines(Reported):
    def accept_today(self, *variants):
        self.record_suite(*variants)
        self.reporter("--write-baseline", "known.json", status=CLEAN)
        return self.folder / "known.json"

    def test_stops_only_new_races(self):
        self.accept_today()
        self.assertIn("no new races; 1 accepted",
                      self.reporter("--baseline", "known.json", status=CLEAN).stdout)
        self.record_suite("second_race")
        report = self.report("--baseline", "known.json")
        self.assertEqual((report.summary(), report.status), ([("value", "APP_LEVEL")], RACES))
        self.assertEqual([item["variable"] for item in report.json["accepted"]], ["APP_SOCKET"])

    def test_a_new_party_in_a_known_race_is_new(self):
        self.accept_today()
        self.record_suite("newcomer")
        self.assertIn("was_added_later", self.reporter("--baseline", "known.json").stdout)

    def test_survives_moved_lines_and_is_written_alike(self):
        self.record_checkout()
        self.reporter("--write-baseline", "before.json", status=CLEAN)
        self.record_checkout(above="// more\n" * 7)
        self.reporter("--baseline", "before.json", status=CLEAN)
        self.reporter("--write-baseline", "after.json", status=CLEAN)
        self.assertEqual((self.folder / "before.json").read_text(),
                         (self.folder / "after.json").read_text())

    def test_points_out_and_then_drops_a_fixed_entry(self):
        known = self.accept_today()
        self.record_suite("fixed")
        self.assertIn("(APP_SOCKET) is fixed",
                      self.reporter("--baseline", known, status=CLEAN).stdout)
        self.reporter("--write-baseline", known, status=CLEAN)
        self.assertEqual(json.loads(known.read_text())["races"], [])

    def test_an_incomplete_run_fixes_and_drops_nothing(self):
        known = self.accept_today()
        before = known.read_text()
        static = harness.build("output/named.c", flags=("-static",))
        for option in ("--baseline", "--write-baseline"):
            report = self.envrace_run([static, "A", "b"], option, known, "--trace", "blind.bin")
            self.assertEqual(report.status, INCOMPLETE, str(report))
            self.assertNotIn("is fixed", report.text)
        self.assertEqual(known.read_text(), before)

    def test_reads_a_file_that_windows_saved(self):
        known = self.accept_today()
        text = known.read_text().replace("\n", "\r\n")
        for encoding in ("utf-8-sig", "utf-16"):
            known.write_bytes(text.encode(encoding))
            self.reporter("--baseline", known, status=CLEAN)

    def test_the_first_releases_file_keeps_its_meaning(self):
        known = self.folder / "known.json"
        shutil.copy(harness.ROOT / "test" / "fixtures" / "suite-baseline-v1.json", known)
        [listed] = json.loads(known.read_text())["races"]
        for variants, status in ((["newcomer"], RACES), (["second_race"], RACES), ([], CLEAN)):
            self.record_suite(*variants)
            report = self.report("--baseline", known)
            self.assertEqual(report.status, status, str(report))
        self.assertEqual([race["id"] for race in report.json["accepted"]], [listed["id"]])

        self.reporter("--prune-baseline", known, status=CLEAN)
        [pruned] = json.loads(known.read_text())["races"]
        self.assertEqual({key: pruned[key] for key in listed}, listed)
        self.assertEqual(pruned["program"], "suite")

    def test_overwrites_nothing_but_a_baseline(self):
        self.record_suite()
        (self.folder / "notes").write_text("mine")
        self.reporter("--write-baseline", "notes", status=TROUBLE)
        self.reporter("--write-baseline", self.trace, status=TROUBLE)
        self.assertEqual((self.folder / "notes").read_text(), "mine")
        self.assertIn("absent.json: No such file",
                      self.reporter("--baseline", "absent.json", status=TROUBLE).stderr)
        self.reporter()


class Suppressions(Reported):
    def suppressed(self, text):
        (self.folder / "supp").write_bytes(text.encode())
        return self.report("--suppressions", "supp")

    def test_each_type_removes_its_race_and_no_other(self):
        self.record_suite("second_race")
        for line in ("variable:^APP_SOCKET$", f"test:{READER}", f"test:^{WRITER}$",
                     "function:socket_path", "race:socket_*", "race_top:socket_path",
                     "\ufeff# ours\r\n\r\n  Variable :\tAPP_SOCK* \r\n"):
            with self.subTest(line):
                report = self.suppressed(line)
                self.assertEqual(report.summary(), [("value", "APP_LEVEL")])
                self.assertEqual(report.json["notes"], [])
        self.assert_clean(self.suppressed("file:output/suite.rs"))

    def test_lists_unused_entries(self):
        self.record_suite(tests=[READER, WRITER])
        report = self.suppressed("variable:APP_SOCKET\ntest:long_gone\n")
        self.assert_clean(report)
        self.assertEqual(report.json["notes"], ["unused suppression test:long_gone (supp:2)"])

    def test_a_bad_line_stops_the_command_before_it_runs(self):
        (self.folder / "supp").write_text("variable:A\n\nvaraible:B\n")
        result = self.call([harness.ENVRACE, "--suppressions", "supp", "touch", "ran"])
        self.assert_status(result, TROUBLE)
        self.assertIn("supp:3: unknown type 'varaible'", result.stderr)
        self.assertFalse((self.folder / "ran").exists())


class Shards(Reported):
    def test_merge_without_repeats(self):
        for name, tests in (("a", ["socket", "default"]), ("b", ["level"]), ("c", [])):
            self.record_suite("second_race", trace=self.folder / name, tests=tests)
        both = [("value", "APP_LEVEL"), ("value", "APP_SOCKET")]
        self.assertEqual(self.report("a").summary(), both[1:])
        report = self.report("a", "b", "./a")
        self.assertEqual(report.summary(), both)
        self.assertEqual((len(report.json["runs"]), report.json["summary"]["tests"]), (2, 4))
        self.assertEqual(self.report("a", "b", "c").summary(), both)
        self.assertIn("missing: ", self.reporter("a", "missing", status=TROUBLE).stderr)

    def test_one_race_shows_the_parties_of_every_shard(self):
        for name, reader in (("a", READER), ("b", "was_added_later")):
            self.record_suite("newcomer", trace=self.folder / name, tests=[WRITER, reader])
        [finding] = self.report("a", "b").findings
        self.assertEqual(harness.tests_of(finding), {WRITER, READER, "was_added_later"})

    def test_a_packed_trace_needs_no_binaries(self):
        checkout = self.record_checkout()
        views = ([], ["--verbose"], ["--variables"], ["--format=json"])
        before = [self.reporter(*view).stdout for view in views]
        self.assertIn(f"src/suite.rs:{line_of('the read')}", before[0])
        shutil.copy(self.trace, self.folder / "unpacked.bin")
        self.assertIn("packed run 1", self.call([harness.ENVRACE, "pack"], check=True).stdout)

        shutil.rmtree(checkout)
        self.assertEqual([self.reporter(*view).stdout for view in views], before)
        self.call([harness.ENVRACE, "pack"], check=True)
        self.assertEqual(self.reporter().stdout, before[0])
        self.assertNotIn("suite.rs", self.call([harness.REPORTER, "unpacked.bin"]).stdout)
        late = self.call([harness.ENVRACE, "pack", "unpacked.bin"])
        self.assert_status(late, INCOMPLETE)
        self.assertIn("warning", late.stderr)
