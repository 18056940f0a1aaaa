"""The ring's protocol, under a model checker and under ThreadSanitizer."""
import os
import re

import harness

MODEL = harness.ROOT / "test/model/ring.pml"


class Model(harness.Scenario):
    def verify(self, *macros):
        """The number of errors that spin finds, and its output."""
        harness.require("spin", "cc")
        self.call(["spin", *(f"-D{macro}" for macro in macros), "-a", MODEL], check=True)
        self.call(["cc", "-w", "-DSAFETY", "-DNOREDUCE", "pan.c", "-o", "pan"], check=True)
        output = self.call(["./pan", "-E", "-m10000"], check=True).stdout
        self.assertNotIn("depth too small", output)
        return int(re.search(r"errors: (\d+)", output)[1]), output

    def test_no_interleaving_or_death_breaks_the_protocol(self):
        errors, output = self.verify(*os.environ.get("MODEL_SIZE", "WRITERS=2 RECORDS=2").split())
        self.assertEqual(errors, 0, output)
        self.assertNotIn("Search not completed", output)

    def test_the_model_notices_each_broken_rule(self):
        for fault in ("RECLAIM_BUSY", "RECLAIM_KEPT", "SEAL_FIRST", "WAIT"):
            with self.subTest(fault):
                self.assertIn("assertion violated", self.verify(f"FAULT_{fault}")[1])


class Sanitized(harness.Scenario):
    def test_writers_have_no_data_race(self):
        library = harness.ROOT / "lib"
        sources = [*library.glob("trace/*.c"), *library.glob("trace/file/*.c"),
                   *set(library.glob("base/*.c")) - {library / "base/json_bytes.c"}]
        flags = ["-O1", "-fsanitize=thread", "-D_GNU_SOURCE", f"-I{library}", *sources]
        program = harness.compile_to(self.folder / "writers",
                                     harness.ROOT / "test/unit/ring_writers_test.c", flags=flags)
        result = self.call([program, "0"])
        self.assertEqual((result.status, result.stderr), (0, ""))
