"""The platform layer here, then the C cases on other CPUs and libcs, reported on this machine."""
import os
import platform
import sys
from pathlib import Path

import file_calls
import harness
import test_cases
from recording import Recording

PROBES = Path("test") / "platform"
HOST_RUST, HOST_LIBTEST, HOST_GO, HOST_STRIPPED = 1, 2, 4, 16
BUILD_TIME_LIMIT = 800
C_CASES = [case for folder in ("cases", "twins") for case in test_cases.load_cases(folder)
           if case.source.suffix == ".c"]


def require_linux():
    if sys.platform != "linux":
        harness.skip("this needs Linux")


def make(*arguments):
    return harness.call(["make", "-s", "-f", harness.ROOT / "Makefile", *arguments], check=True,
                        cwd=harness.ROOT, timeout=BUILD_TIME_LIMIT)


class ThisMachine(harness.Scenario):
    probes = harness.BUILD / PROBES

    def test_the_platform_layer_agrees_with_libc(self):
        self.call([self.probes / "contract"], check=True)

    def test_statics_of_a_stripped_program_are_whole_sections(self):
        harness.require("strip")
        self.call(["strip", self.probes / "contract", "-o", "stripped"], check=True)
        result = self.call(["./stripped"], check=True)
        self.assertIn(f"flags {HOST_STRIPPED}", result.stdout)

    def test_cached_rules_libgcc_and_libunwind_walk_alike(self):
        require_linux()
        for program in "stack_shapes", "stack_shapes-O0":
            self.call([self.probes / program, "libgcc", "libunwind"], check=True)

    def test_callers_of_the_old_condition_variables_pass_the_hooks_by(self):
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            harness.skip("this needs x86-64 Linux")
        self.record([harness.build("platform/old_abi.c")], check=True)

    def host_flags(self, program):
        env = {harness.PRELOAD: next(self.probes.glob("libprobe.*")), "PROBE_HOST_FLAGS": "1"}
        return int(self.call([program], env=env, check=True).stdout)

    def test_rust_and_libtest_are_recognised_even_when_stripped(self):
        require_linux()
        harness.require("strip")
        source = self.folder / "program.rs"
        source.write_text("fn main() {}\n")
        for is_test, expected in (False, HOST_RUST), (True, HOST_RUST | HOST_LIBTEST):
            program = harness.compile_to(self.folder / "program", source, test=is_test)
            self.assertEqual(self.host_flags(program), expected)
            self.call(["strip", "--remove-section=.comment", program], check=True)
            self.assertEqual(self.host_flags(program), expected | HOST_STRIPPED)
        self.assertEqual(self.host_flags("true") & ~HOST_STRIPPED, 0)


class CrossMacos(harness.Scenario):
    def test_builds_and_has_its_interpose_table(self):
        harness.require("zig", "llvm-objdump")
        with harness.locked("macos"):
            result = make(f"BUILD={harness.BUILD}", "cross-macos")
        for cpu in "arm64", "x86_64":
            self.assertRegex(result.stdout, rf"{cpu}/libenvrace.dylib: \d+ functions interposed")

        contents = (harness.BUILD / "macos/arm64/libenvrace.dylib").read_bytes()
        altered = self.folder / "altered.dylib"
        altered.write_bytes(contents.replace(b"_interposed_getenv\0", b"_interposed_setenv\0"))
        result = self.call([sys.executable, harness.ROOT / "test/platforms/inspect_dylib.py",
                            "arm64", altered])
        self.assert_status(result, 1)
        self.assertIn("getenv is paired with interposed_setenv", result.stderr)


class Elsewhere:
    """Tests for a toolchain, and the way to start its programs. Mixed into a harness.Scenario."""

    name = compiler = None
    flags = ()
    needs = ()
    describes_itself_as = None  # as the contract probe prints it
    hazards = {"add": "a crash", "overwrite": None, "remove": "a missed variable"}
    is_searched = True  # its machine code, for what bypasses libc
    verdicts = {}  # the kinds found in those cases whose verdict depends on the libc

    @classmethod
    def setUpClass(cls):
        require_linux()
        harness.require(cls.compiler, *cls.needs)
        cls.build = harness.BUILD / "platforms" / cls.name
        cls.library = cls.build / "libenvrace.so"
        make(f"BUILD={cls.build}", f"CC={' '.join([cls.compiler, *cls.flags])}", "CPPFLAGS=",
             "CFLAGS=-O2 -g -Wno-psabi", "LDFLAGS=-Wl,--eh-frame-hdr", "library", "platform-probes")

    def launch(self, command, preload=None):
        return self.call(command, env={harness.PRELOAD: preload})

    def record_source(self, source, *arguments):
        self.trace.unlink(missing_ok=True)
        program = harness.build(source, compiler=self.compiler, flags=self.flags)
        return self.launch([program, *arguments], self.library), self.report()

    def test_the_platform_layer_agrees_with_libc(self):
        result = self.launch([self.build / PROBES / "contract"])
        self.assert_status(result, 0)
        self.assertRegex(result.stdout, self.describes_itself_as)

    def test_cached_rules_and_libgcc_walk_alike(self):
        for program in "stack_shapes", "stack_shapes-O0":
            self.assert_status(self.launch([self.build / PROBES / program, "libgcc"]), 0)

    def test_calls_on_files(self):
        for flags in (), ("-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64"):
            program = harness.build("hosts/file_calls.c", compiler=self.compiler,
                                    flags=(*self.flags, *flags, "-w", "-ldl"))
            native, traced = self.launch([program]), self.launch([program], self.library)
            self.assertEqual((traced.status, traced.output), (0, native.output))
            file_calls.check_records(self, traced.stdout, Recording(self.trace))

    def test_c_cases(self):
        for case in C_CASES:
            with self.subTest(case.file):
                recorded, report = self.record_source(case.source)
                self.check_case(case, recorded, report)

    def check_case(self, case, recorded, report):
        has_struck = recorded.status and case.file.startswith("race")
        self.assertIn(report.status, (harness.RACES, harness.INCOMPLETE if has_struck
                                      else harness.CLEAN), str(report))
        if case.file in self.verdicts:
            self.assertEqual([kind for kind, _ in report.summary()], self.verdicts[case.file])
        elif case.file.startswith("clean"):
            self.assert_status(recorded, 0)
            if case.report == "clean":
                self.assert_clean(report)
        elif case.report == "found":
            finding = test_cases.Case.expected(self, case, report, report.findings)
            test_cases.Case.assert_described(self, case, "debug", finding)

    def test_code_that_bypasses_libc_leaves_a_blind_spot(self):
        def build(source, *flags):
            return harness.build(source, compiler=self.compiler, flags=(*self.flags, *flags))

        def spots(plugin, change):
            self.trace.unlink(missing_ok=True)
            host = build("status/opens_plugin.c", "-ldl")
            self.assert_status(self.launch([host, plugin, change, "keep"], self.library), 0)
            return "\n".join(self.report().blind_spots)
        source = "status/bypassing_plugin.c", "-shared", "-fPIC"
        for change, function in ("variable", "count_variables"), ("folder", "call_kernel"):
            self.assertRegex(spots(build(*source), change),
                             f"{function} in" if self.is_searched else "plugin is gone, or is not")
        self.assertEqual(spots(build(*source, "-DINNOCENT", "-O2"),
                               "folder" if self.is_searched else "variable"), "")

    def test_severity_follows_the_libc(self):
        for effect, hazard in self.hazards.items():
            _, report = self.record_source("platform/hazard.c", effect)
            risks = [finding["risk"].partition(" on ")[0] for finding in report.findings]
            self.assertEqual(risks, [hazard] if hazard else [], f"{effect}: {report}")


class RunsDirectly(Elsewhere):
    """For programs that need no emulator, and so can be run again under a schedule."""

    def test_reruns_confirm_a_race_and_clear_its_twin(self):
        for source, evidence in (("cases/race_unrelated_mutex.c", ["confirmed"]),
                                 ("cases/clean_pthread_mutex.c", [])):
            program = harness.build(source, compiler=self.compiler, flags=self.flags)
            report = self.envrace_run([program], env={"ENVRACE_LIBRARY": self.library})
            self.assertTrue(report.complete, str(report))
            self.assertEqual([finding["evidence"] for finding in report.findings
                              if finding["kind"] == "value"], evidence, str(report))


class Aarch64(Elsewhere, harness.Scenario):
    name = "aarch64"
    compiler = "aarch64-linux-gnu-gcc"
    flags = ("-mbranch-protection=standard",)
    needs = ("qemu-aarch64",)
    describes_itself_as = r"libc 1 version 2\.\d+ cpu 2"

    def launch(self, command, preload=None):
        variables = ["-E", f"LD_PRELOAD={preload}"] if preload else []
        return self.call(["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L",
                          "/usr/aarch64-linux-gnu", *variables, *command])


class Musl(RunsDirectly, harness.Scenario):
    name = "musl"
    compiler = "musl-gcc"
    describes_itself_as = "libc 2 "
    hazards = dict.fromkeys(Elsewhere.hazards, "a crash")
    verdicts = {"clean_other_name.c": ["memory"]}  # musl frees the string that it overwrites

    def test_a_static_binary_is_named_with_its_cure(self):
        static = harness.build("platform/hazard.c", compiler=self.compiler, flags=("-static",))
        result = self.call([harness.ENVRACE, "run", "--", static, "add"])
        self.assert_status(result, harness.INCOMPLETE)
        self.assertIn("-crt-static", result.output)

    def test_a_library_built_for_glibc_records_a_musl_program(self):
        program = harness.build("platform/hazard.c", compiler=self.compiler)
        result = self.record([program, "add"])
        self.assertEqual((result.status, result.output), (0, ""))
        self.assertEqual(self.report().summary(), [("memory", "UNRELATED")])


class Glibc(RunsDirectly):
    """Another Debian release's glibc, which `make check-glibcs` has unpacked."""

    compiler = "gcc"

    @classmethod
    def setUpClass(cls):
        root = Path(os.environ["OTHER_GLIBCS"]) / cls.name
        triple = f"{platform.machine()}-linux-gnu"
        folders = [root / "lib" / triple, root / "usr" / "lib" / triple]
        loader = next(folders[0].glob("ld-linux*"))
        cls.flags = (f"--sysroot={root}", f"-B{folders[1]}", f"-Wl,--dynamic-linker={loader}",
                     f"-Wl,--disable-new-dtags,-rpath={folders[0]}",
                     *(f"-L{libgcc}" for libgcc in root.glob("usr/lib/gcc/*/*")))
        super().setUpClass()


if "OTHER_GLIBCS" in os.environ:
    class GlibcOld(Glibc, harness.Scenario):
        name = "bullseye"
        describes_itself_as = r"libc 1 version 2\.31 "

    class GlibcNew(Glibc, harness.Scenario):
        name = "trixie"
        describes_itself_as = r"libc 1 version 2\.41 "
        hazards = dict.fromkeys(Elsewhere.hazards, "harmless") | {"overwrite": None}

    class GlibcI386(RunsDirectly, harness.Scenario):
        name = "i386"
        is_searched = False
        compiler = "i686-linux-gnu-gcc"
        flags = ("-Wl,--dynamic-linker=/usr/i686-linux-gnu/lib/ld-linux.so.2",
                 "-Wl,--disable-new-dtags,-rpath=/usr/i686-linux-gnu/lib")
        describes_itself_as = r"libc 1 version 2\.\d+ cpu 3"
