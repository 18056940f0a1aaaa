"""The stacks in a trace, cached or not, are those that a fresh walk finds."""
import harness

LIST_STACKS = harness.BUILD / "test" / "drivers" / "list_stacks"


def stacks(text):
    return {name: frames for name, *frames in map(str.split, text.splitlines())
            if name.startswith("WANDER_")}


class StackCache(harness.Scenario):
    def check(self, profile, *flags):
        harness.require(LIST_STACKS)
        program = harness.build("stacks/wander.c", profile, flags=flags)
        for unwinder in ("libunwind",) if harness.DARWIN else ("libgcc", "libunwind"):
            with self.subTest(unwinder):
                self.trace.unlink(missing_ok=True)
                result = self.record([program], env={"ENVRACE_UNWINDER": unwinder}, check=True)
                self.assertEqual(result.stderr, "")
                fresh = stacks(result.stdout)
                recorded = stacks(self.call([LIST_STACKS, self.trace], check=True).stdout)
                self.assertGreater(len(set(map(tuple, fresh.values()))), 50)
                self.assertEqual(recorded.keys(), fresh.keys())
                for name, frames in fresh.items():
                    self.assertEqual(recorded[name][1:], frames, name)

    def test_unoptimised(self):
        self.check("debug")

    def test_optimised(self):
        self.check("release")

    def test_optimised_with_frame_pointers(self):
        self.check("release", "-fno-omit-frame-pointer")
