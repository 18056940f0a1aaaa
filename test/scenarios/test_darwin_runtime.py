"""The macOS runtime's logic, on real Mach-O files but on any OS."""
import re
import struct

import harness

LOGIC = harness.BUILD / "test" / "platform" / "darwin_logic"
STATICS = harness.SUBJECTS / "platform" / "statics.c"
INSERTED = "DYLD_INSERT_LIBRARIES="
HOST_RUST, HOST_LIBTEST, HOST_STRIPPED = 1, 2, 16


class ChildPolicy(harness.Scenario):
    def thin(self, cpu):
        harness.require("clang")
        self.call(["clang", "-target", f"{cpu}-apple-macos11", "-c", STATICS, "-o", cpu],
                  check=True)
        return (self.folder / cpu).read_bytes()

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents)
        path.chmod(0o755)
        return path

    def universal(self, *cpus):
        head, slices = struct.pack(">II", 0xCAFEBABE, len(cpus)), b""
        for contents in map(self.thin, cpus):
            cpu, subtype = struct.unpack_from("<II", contents, 4)
            head += struct.pack(">5I", cpu, subtype, 4096 + len(slices), len(contents), 0)
            slices += contents
        return head.ljust(4096, b"\0") + slices

    def admits(self, program, *search_path, cpu="arm64"):
        result = self.call([LOGIC, "admits", cpu, program, *search_path])
        self.assertIn(result.status, (0, 1), str(result))
        return result.status == 0

    def test_only_a_fitting_program_gets_the_library(self):
        for contents, on_arm, on_intel in [
                (self.thin("arm64"), True, False),
                (self.thin("arm64e"), False, False),
                (self.thin("x86_64"), False, True),
                (self.universal("x86_64", "arm64"), True, True),
                (self.universal("x86_64", "arm64e"), False, True),
                (self.universal("arm64", "arm64e"), False, False)]:
            program = self.write("program", contents)
            self.assertEqual((self.admits(program), self.admits(program, cpu="x86_64")),
                             (on_arm, on_intel), contents[:48])

    def test_a_script_is_judged_by_its_interpreter(self):
        for cpu, expected in ("arm64", True), ("arm64e", False):
            interpreter = self.write("interpreter", self.thin(cpu))
            for line in f"#!{interpreter}\n", f"#! {interpreter} -e\n", f"#!{interpreter}":
                self.assertEqual(self.admits(self.write("script", line.encode())), expected, line)

    def test_the_first_executable_on_the_path_decides(self):
        self.write("system/tool", self.thin("arm64e"))
        self.write("own/tool", self.thin("arm64"))
        self.write("data/tool", self.thin("arm64e")).chmod(0o644)
        self.assertTrue(self.admits("tool", "absent:data:own:system"))
        self.assertFalse(self.admits("tool", "system:own"))
        self.assertTrue(self.admits("own/tool", "system"))
        self.write("tool", self.thin("arm64"))
        self.assertTrue(self.admits("tool", ":system"))

    def test_what_cannot_be_judged_is_spared(self):
        too_many_slices = struct.pack(">II", 0xCAFEBABE, 1 << 30).ljust(64, b"\0")
        for contents in b"", b"#", b"echo\n", b"#!" + b"/" * 5000, too_many_slices:
            self.assertFalse(self.admits(self.write("program", contents)), contents[:20])
        self.assertFalse(self.admits("absent"))
        self.assertFalse(self.admits("x" * 5000, "/bin"))

    def test_a_spared_child_keeps_everything_else(self):
        for inserted, expected in [
                ("libenvrace.dylib", []),
                ("/a b/libenvrace.dylib:", []),
                ("/a.dylib:/lib/libenvrace.dylib:b.dylib", [INSERTED + "/a.dylib:b.dylib"])]:
            for room in 0, 4, 100:
                result = self.call([LOGIC, "spare", str(room), "A=1", INSERTED + inserted, "B="],
                                   check=True)
                self.assertEqual(result.stdout.splitlines(), ["copied", *expected, "A=1", "B="])

    def test_an_environment_without_the_library_is_left_alone(self):
        for entries in [], ["A=1"], [INSERTED + "/lib/notlibenvrace.dylib"]:
            result = self.call([LOGIC, "spare", "9", *entries], check=True)
            self.assertEqual(result.stdout.splitlines(), ["unchanged", *entries])


class LoadedImage(harness.Scenario):
    def describe(self, *flags, cpu="aarch64", symbol="exported", strip=False):
        harness.require("zig", "llvm-strip")
        self.call(["zig", "cc", "-target", f"{cpu}-macos.11.0", "-O2", "-g", STATICS, *flags,
                   "-o", "program"], check=True, timeout=600)
        if strip:
            self.call(["llvm-strip", "program"], check=True)
        lines = self.call([LOGIC, "image", "program", symbol], check=True).stdout.splitlines()
        rows = [line.split(" ") for line in lines]
        statics = [(name, int(address), int(size))
                   for _, address, size, name in (row for row in rows if row[0] == "static")]
        return {row[0]: row[1:] for row in rows}, statics

    def objdump(self, option):
        harness.require("llvm-objdump")
        return self.call(["llvm-objdump", "--macho", option, "program"], check=True).stdout

    def test_module_and_statics_agree_with_llvm(self):
        for cpu in "aarch64", "x86_64":
            facts, statics = self.describe(cpu=cpu)
            uuid = re.search(r"uuid (\S+)", self.objdump("--private-headers"))[1]
            self.assertEqual(facts["uuid"], [uuid.replace("-", "")])
            self.assertEqual(facts["flags"], ["0"])
            addresses = {name: int(address, 16) for address, name in re.findall(
                r"^(\w+) [lg] +[OF] \S+ _(\w+)$", self.objdump("--syms"), re.M)}
            self.assertEqual(int(facts["range"][0]), addresses["_mh_execute_header"])
            self.assertGreater(int(facts["range"][1]), max(addresses.values()))
            self.assertEqual(int(facts["found"][0]), addresses["exported"])
            self.assertGreaterEqual(int(facts["found"][1]), 32)
            for name, size in ("exported", 32), ("initialised", 16), ("zeroed", 800):
                self.assertIn((name, addresses[name], size), statics)
            self.assertFalse({"marks", "main"} & {name for name, _, _ in statics})

    def test_a_stripped_program_gives_whole_sections(self):
        facts, statics = self.describe(symbol="zeroed", strip=True)
        self.assertEqual((facts["flags"], facts["found"]), ([str(HOST_STRIPPED)], ["0", "0"]))
        self.assertEqual({name for name, _, _ in statics}, {""})
        self.assertGreaterEqual(sum(size for _, _, size in statics), 32 + 16 + 800)

    def test_rust_is_told_from_its_constants(self):
        harness_marks = "RUST_TEST_NOCAPTURE RUST_TEST_THREADS"
        for marks, expected in [("library/std/src/rt.rs", HOST_RUST), (harness_marks, 0),
                                ("library/std/src/" + harness_marks, HOST_RUST | HOST_LIBTEST)]:
            facts, _ = self.describe(f'-DMARKS="{marks}"')
            self.assertEqual(facts["flags"], [str(expected)], marks)

    def test_a_trace_with_a_mach_o_module_is_reported(self):
        self.describe()
        self.call([LOGIC, "trace", self.folder / "program", "main", "other_function"], check=True)
        report = self.report()
        self.assertIn(("value", "SETTING"), report.summary(), str(report))
        self.assertEqual(harness.functions_of(report.findings[0]), {"main", "other_function"})

        self.describe('-DMARKS="rebuilt, with another UUID"')
        self.assertNotIn("other_function", harness.functions_of(self.report().findings[0]))


class QueuedLock(harness.Scenario):
    def test_a_waiter_is_found_by_its_node(self):
        self.call([LOGIC, "queue"], check=True)

    def report_as_if_from_a_mac(self, **variables):
        self.trace.unlink(missing_ok=True)
        program = harness.build("platform/queued_lock.rs")
        if not harness.DARWIN:
            variables[harness.PRELOAD] = LOGIC.with_name("libclaims_apple.so")
        self.record([program, "--test-threads=1"], env=variables, check=True)
        return self.report()

    def test_its_states_are_read_as_a_read_write_lock(self):
        guarded = self.report_as_if_from_a_mac()
        self.assert_clean(guarded)
        self.assertEqual([harness.locks_of(race) for race in guarded.suspects],
                         [{"ENV_LOCK", "ENV_LOCK (for reading)"}], "its type is not a known lock's")
        careless = self.report_as_if_from_a_mac(CARELESS="1")
        self.assertEqual(careless.summary(), [("value", "APP_MODE")], str(careless))
