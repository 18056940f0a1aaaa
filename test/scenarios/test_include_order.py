"""The check of includes in `make lint` passes a sound tree and names each kind of fault."""
import sys

import harness

SOUND = {
    "lib/base/base.h": [],
    "lib/trace/records.h": [],
    "lib/trace/file/load.h": ["base/base.h", "trace/records.h"],
    "lib/report/report.h": ["base/base.h"],
    "lib/report/findings/finding.h": ["report/report.h"],
    "lib/output/text.h": ["report/report.h"],
    "lib/output/text.c": ["output/text.h", "generated.h"],
    "lib/runtime/core/state.h": ["trace/records.h"],
    "lib/runtime/core/latch.h": ["runtime/core/state.h"],
    "lib/runtime/hooks/sync.h": ["runtime/core/latch.h"],
    "lib/runtime/platform/linux/hooks_libc.c": ["runtime/hooks/sync.h"],
    "tools/common/usage.h": [],
    "tools/envrace.c": ["common/usage.h", "output/text.h"],
}


class IncludeOrder(harness.Scenario):
    def check(self, tree, more):
        for name, headers in {**SOUND, **more}.items():
            path = self.folder / tree / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f'#include "{header}"\n' for header in headers))
        return self.call([sys.executable, harness.ROOT / "test/lint/include_order.py", tree])

    def test_a_sound_tree_passes(self):
        result = self.check("sound", {})
        self.assertEqual((result.status, result.output), (0, ""))

    def test_a_folder_may_have_twenty_sources(self):
        def files(pattern, count):
            return {pattern.format(number): [] for number in range(count)}

        full = {**files("lib/base/{}.c", 20), **files("test/subjects/{}.c", 21),
                **files("test/unit/{}_test.c", 21)}
        self.assertEqual(self.check("full", full).status, 0)
        crowded = {**files("lib/base/{}.c", 21), **files("test/unit/{}.c", 21)}
        result = self.check("crowded", crowded)
        self.assertEqual((result.status, result.stderr.count(": 21 sources")), (1, 2), result)

    def test_each_fault_is_named(self):
        for number, (source, header, words) in enumerate([
                ("lib/report/fix.c", "output/text.h", "may not include lib/output/text.h"),
                ("lib/base/vec.c", "common/usage.h", "may not include tools/common/usage.h"),
                ("lib/output/html.c", "report/findings/finding.h", "may not include lib/report/"),
                ("lib/report/advice/fix.c", "report/findings/finding.h", "may not include"),
                ("tools/commands/pack.c", "runtime/core/state.h", "may not include"),
                ("lib/runtime/core/text.c", "runtime/hooks/sync.h", "may not include"),
                ("lib/runtime/core/text.c", "trace/file/load.h", "may not include"),
                ("lib/runtime/platform/linux/kernel.c", "runtime/core/state.h", "may not include"),
                ("lib/runtime/core/state.c", "runtime/core/latch.h", "a circle of includes"),
                ("lib/other/new.c", "base/base.h", "has no place")]):
            with self.subTest(source=source, header=header):
                result = self.check(str(number), {source: [header]})
                self.assertEqual((result.status, len(result.stderr.splitlines())), (1, 1), result)
                self.assertIn(words, result.stderr)
                self.assertIn(source[:-2], result.stderr)
