"""Each parser under libFuzzer, ASan and UBSan: a short seeded run, or FUZZ_SECONDS for each."""
import gzip
import os
import shutil
import struct

import harness

FUZZ = harness.BUILD / "fuzz"
SECONDS = int(os.environ.get("FUZZ_SECONDS", 0))
# Tracing comparisons halves the speed, and the seeds already hold the magic numbers.
# A short run is over before optimising would have paid.
FLAGS = f"-O{1 if SECONDS else 0} -gline-tables-only " \
        "-fsanitize=fuzzer-no-link,address,undefined " \
        "-fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp"
STEP_APPENDIX, APPENDIX_SYMBOLS = 2, 2


def script_of(trace):
    """TRACE as an input of fuzz_trace."""
    harness.call(["sh", "-c", '"$0" "$1" >"$1.script"', harness.BUILD / "test/fuzz/make_script",
                  trace], check=True)
    script = trace.with_name(f"{trace.name}.script").read_bytes()
    # Reading symbols from real files for every input would take nearly all the time.
    for folder in (b"/lib/", b"/bin/", os.fsencode(harness.CACHE)):
        script = script.replace(folder, folder.upper())
    return script


def stored_scripts(folder):
    for packed in sorted((harness.ROOT / "test/fixtures/traces").glob("*.gz")):
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
        yield script_of(folder / packed.stem)


def symbol_texts(script):
    while script:
        kind, detail, size = struct.unpack_from("BBH", script)
        if (kind, detail) == (STEP_APPENDIX, APPENDIX_SYMBOLS):
            yield script[4:4 + size]
        script = script[4 + size:]


def mach_o():
    """A file with a UUID, one section and one function."""
    section = struct.pack("<32sQQ16xI12x", b"__text", 0x1000, 0x100, 0x80000400)
    commands = (struct.pack("<II16s", 0x1b, 24, b"U" * 16)
                + struct.pack("<II64x", 0x19, 152) + section
                + struct.pack("<6I", 2, 24, 232, 1, 248, 7))
    return (struct.pack("<8I", 0xfeedfacf, 0x0100000c, 0, 2, 3, len(commands), 0, 0) + commands
            + struct.pack("<IBBHQ", 1, 0xf, 1, 0, 0x1000) + b"\0_main\0")


class Fuzz(harness.Scenario):
    @classmethod
    def setUpClass(cls):
        if harness.DARWIN:
            harness.skip("Apple's clang has no libFuzzer")
        harness.require("clang", "make")
        harness.call(["make", "-s", "-j2", "-f", harness.ROOT / "Makefile", f"BUILD={FUZZ}",
                      "CC=clang", f"CFLAGS={FLAGS}", "fuzzers"], cwd=harness.BUILD, timeout=600,
                     check=True)

    def fuzz(self, target, seeds, runs):
        """A long run adds to the corpus of earlier ones; a short one starts from the seeds."""
        corpus = FUZZ / "corpus" / target if SECONDS else self.folder / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        self.assertTrue(seeds)
        for number, seed in enumerate(seeds):
            (corpus / f"seed-{number}").write_bytes(seed)
        result = self.call(
            [FUZZ / "test/fuzz" / f"fuzz_{target}", corpus, "-timeout=20", "-verbosity=0",
             f"-seed={os.environ.get('SEED', 1)}", f"-artifact_prefix={FUZZ}/{target}-",
             f"-max_total_time={SECONDS}" if SECONDS else f"-runs={runs}", "-print_final_stats=1"],
            timeout=SECONDS + harness.TIME_LIMIT, env={"DEBUGINFOD_URLS": None})
        self.assert_status(result, 0)
        if SECONDS:
            print(*(line for line in result.stderr.splitlines() if "executed_units" in line))

    def test_trace(self):
        seeds = list(stored_scripts(self.folder))
        for source, *arguments in (["hosts/plain.c"], ["faults/racer.c", "SHARED"],
                                   ["faults/crash_in_getenv.c", "crash"]):
            self.record([harness.build(source), *arguments], env={"HOST_VALUE": "here"})
            seeds.append(script_of(self.trace))
            self.trace.unlink()
        self.fuzz("trace", seeds, 600)

    def test_stored_symbols(self):
        scripts = stored_scripts(self.folder)
        self.fuzz("symbols", [text for script in scripts for text in symbol_texts(script)], 2000)

    def test_suppressions_and_baselines(self):
        texts = ["# note\r\nvariable:^APP_*$\r\n Test : reads\nfunction:load\nrace_top:app.rs\n",
                 '{"envrace_baseline": 1, "races": [{"id": "3f9a1c", "kind": "value", '
                 '"variable": "APP_SOCKET", "users": ["tests::reads"]}]}']
        self.fuzz("user_files", [text.encode(encoding) for text in texts
                                 for encoding in ("utf-8", "utf-8-sig", "utf-16")], 10000)

    def test_atos_lines_and_mangled_names(self):
        self.fuzz("names", [b"run (in app) (/src/app.c:12)", b"main (in app) + 40", b"0x1000",
                            b"_ZN3app4load17h0123456789abcdefE", b"_RNvCs1234_3app4load",
                            b"_ZNSt6vectorIiE9push_backEOi.cold"], 10000)

    def test_executables(self):
        with open(shutil.which("true"), "rb") as program:
            elf = program.read(4096)
        universal = struct.pack(">7I", 0xcafebabe, 1, 0x0100000c, 0, 28, len(mach_o()), 0)
        self.fuzz("executable", [elf, b"#! /bin/sh -e\n", mach_o(), universal + mach_o()], 10000)
