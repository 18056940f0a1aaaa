"""Traces of every format version, which each later build must read to the same findings.

Each is subjects/stored/sample.rs under `envrace run` in the folder /tmp/sample, compressed.
Never record one again: a new format version adds a file.
"""
import gzip
import json
import struct

import harness
from recording import Recording

TRACES = harness.ROOT / "test/fixtures/traces"


def outline(finding):
    """What must not change: everything but the wording."""
    def own_line(access):
        return next(frame["line"] for frame in access["stack"]
                    if (frame.get("file") or "").endswith("sample.rs"))
    accesses = {f"{a['test']} {a['op']} line {own_line(a)} {a['locks']}"
                for a in finding["accesses"]}
    return {**{key: finding[key] for key in ("id", "kind", "variable", "evidence", "verdict")},
            "accesses": sorted(accesses)}


def version_of(content):
    return struct.unpack_from("<I", content, 8)[0]


class StoredTraces(harness.Scenario):
    def test_each_reads_to_its_findings(self):
        stored = sorted(TRACES.glob("*.bin.gz"))
        self.assertTrue(stored)
        for packed in stored:
            with self.subTest(packed.name):
                self.trace.write_bytes(gzip.decompress(packed.read_bytes()))
                report = self.report()
                expected = json.loads(packed.with_suffix("").with_suffix(".json").read_text())
                self.assertEqual(sorted(map(outline, report.findings), key=lambda f: f["id"]),
                                 expected, str(report))
                self.assertEqual((report.complete, report.suspects), (True, []), str(report))

    def test_a_version_1_trace_takes_a_new_run_and_keeps_its_own(self):
        racer = [harness.build("faults/racer.c"), "SHARED"]
        for name, record in ("preloaded", self.record), ("by envrace run", self.envrace_run):
            with self.subTest(name):
                self.trace.write_bytes(gzip.decompress((TRACES / "version-1.bin.gz").read_bytes()))
                before = self.report("--run", "1", self.trace)
                self.assertEqual(Recording(self.trace).counts["version"], 1)
                record(racer)
                self.assertEqual(Recording(self.trace).counts["version"], 3)
                self.assertIn(("value", "SHARED"), self.report("--run", "2", self.trace).summary())
                after = self.report("--run", "1", self.trace)
                self.assertTrue(before.findings)
                self.assertEqual((after.findings, after.complete), (before.findings, True))

    def test_the_current_version_is_among_them(self):
        self.record([harness.build("faults/racer.c"), "SHARED"], env={"ENVRACE_SIZE": "1"})
        self.assertIn(version_of(self.trace.read_bytes()),
                      [version_of(gzip.decompress(p.read_bytes())) for p in TRACES.glob("*.gz")])
