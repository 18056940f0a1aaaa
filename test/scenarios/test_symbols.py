"""Names, lines and types from real binaries, and the reasons why one cannot be traced."""
import json
import os
import random
import re
import shutil
import struct
import subprocess
import uuid

import harness

DRIVER = harness.BUILD / "test" / "drivers" / "symbolize"
SOURCES = harness.SUBJECTS / "symbols"


def tool(*command, **options):
    harness.require(command[0])
    return harness.call(command, check=True, **options).stdout


def identity(binary):
    found = re.search(r"Build ID: (\w+)", tool("readelf", "-n", binary))
    return found[1] if found else f"{binary.stat().st_size}:{binary.stat().st_mtime_ns}"


def symbol(binary, part):
    """The addresses covered by the first symbol whose mangled name matches PART."""
    for line in tool("nm", "-S", "--defined-only", binary).splitlines():
        words = line.split()
        if len(words) == 4 and re.search(part, words[3]):
            return range(int(words[0], 16), int(words[0], 16) + int(words[1], 16))
    raise AssertionError(f"{binary} has no symbol like {part}")


def line_of(source, mark):
    lines = source.read_text().splitlines()
    return next(n for n, text in enumerate(lines, 1) if text.endswith(f"// {mark}"))


class Symbols(harness.Scenario):
    def setUp(self):
        if harness.DARWIN:
            self.skipTest("these tests inspect ELF files")
        super().setUp()

    def ask(self, binary, questions, known_as=None, kind="elf", **options):
        harness.require(DRIVER)
        text = "".join(f"{verb} {what:x}\n" if isinstance(what, int) else f"{verb} {what}\n"
                       for verb, what in questions)
        result = self.call([DRIVER, binary, known_as or identity(binary), kind], input=text,
                           check=True, **options)
        self.warnings = result.stderr.splitlines()
        return [line.split("\t") for line in result.stdout.splitlines()]

    def stacks(self, binary, addresses, **options):
        """For each address, its frames as (function, file, line, is_user)."""
        return [[(f[i], f[i + 1], int(f[i + 2]), f[i + 3] == "1") for i in range(0, len(f), 4)]
                for f in self.ask(binary, [("frames", a) for a in addresses], **options)]

    def users_stacks(self, binary, addresses, **options):
        return [[frame[:3] for frame in stack if frame[3]]
                for stack in self.stacks(binary, addresses, **options)]

    def expected_stack(self, source, inner, outer):
        return [(inner, str(source), line_of(source, "inner")),
                (outer, str(source), line_of(source, "outer"))]

    def cxx_stack(self):
        return self.expected_stack(SOURCES / "inlined.cc",
                                   "config::(anonymous namespace)::Loader::read", "config::outer")

    def cxx(self, *flags, compiler=None):
        return harness.compile_to(self.folder / "app", SOURCES / "inlined.cc", "release",
                                  flags=flags, compiler=compiler)


class SymbolsOfRust(Symbols):
    def test_inlined_frames_and_types(self):
        for flags in (("-Copt-level=0",), ("-O", "-Csymbol-mangling-version=v0"),
                      ("-O", "-Csplit-debuginfo=unpacked")):
            with self.subTest(flags):
                binary = harness.build("symbols/inlined.rs", flags=flags)
                inner = ("<inlined::config::Loader>::read" if "v0" in flags[-1]
                         else "inlined::config::Loader::read")
                self.assertIn(self.expected_stack(SOURCES / "inlined.rs", inner, "inlined::outer"),
                              self.users_stacks(binary, symbol(binary, "7inlined5outer")))
                lock, nested = symbol(binary, "8ENV_LOCK.*inlined|inlined.*8ENV_LOCK")[0], \
                    symbol(binary, "inlined.*5INNER")[0]
                self.assertEqual(
                    self.ask(binary, [("data", lock + 4), ("type", lock), ("type", nested),
                                      ("type", lock + 4), ("data", 1)]),
                    [["inlined::config::ENV_LOCK", "4", "8"], ["Mutex<()>"], ["RwLock<u32>"],
                     ["-"], ["-"]])

    def test_release_build_tells_the_users_functions_by_name(self):
        binary = harness.build("symbols/inlined.rs", "release")
        starts = [int(line.split()[0], 16) for line in tool("nm", "-S", binary).splitlines()
                  if re.match(r"\w+ \w+ [tT] (_ZN|_R|main$)", line)]
        self.assertGreater(len(starts), 500)
        users = {stack[0][0] for stack in self.users_stacks(binary, starts) if stack}
        self.assertIn("inlined::outer", users)
        self.assertEqual({name for name in users if not name.startswith("inlined::")}, set())

    def test_lines_agree_with_addr2line(self):
        binary = harness.build("symbols/inlined.rs", flags=("-Copt-level=0",))
        functions = re.findall(r"(?m)^(\w+) (\w+) [tT] _", tool("nm", "-S", binary))
        chooser = random.Random(1)
        addresses = [int(start, 16) + chooser.randrange(int(size, 16))
                     for start, size in chooser.sample(functions, 300)]
        theirs = tool("addr2line", "-aie", binary, *map(hex, addresses)).split("0x00")[1:]
        for address, ours, text in zip(addresses, self.stacks(binary, addresses), theirs):
            known = text.replace(":?\n", ":0\n")
            lines = [int(n) for n in re.findall(r"(?m):(\d+)(?: \(.*)?$", known)]
            self.assertEqual([frame[2] for frame in ours], lines, f"{address:x} {ours} {text}")
        self.assertEqual(len(theirs), len(addresses))


class SymbolsOfCxx(Symbols):
    def test_inlined_frames_and_types(self):
        for compiler, flag in (("g++", "-gdwarf-5"), ("g++", "-gdwarf-4"), ("g++", "-gz"),
                               ("g++", "-gsplit-dwarf"), ("g++", "-flto"),
                               ("clang++", "-gdwarf-5")):
            with self.subTest(compiler=compiler, flag=flag):
                binary = self.cxx(flag, compiler=compiler)
                self.assertIn(self.cxx_stack(), self.users_stacks(binary, symbol(binary, "5outer")))
                statics = [symbol(binary, name)[0] for name in ("8env_lock", "^_ZZ.*5inner")]
                self.assertEqual(self.ask(binary, [("type", address) for address in statics]),
                                 [["mutex"], ["recursive_mutex"]])

    def test_without_debug_information_the_symbol_table_serves(self):
        binary = self.cxx("-g0")
        address = symbol(binary, "5outer")[3]
        self.assertEqual(self.stacks(binary, [address, 1]),
                         [[("config::outer", "-", 0, True)], [("-", "-", 0, True)]])
        self.assertEqual(self.ask(binary, [("function", address)]), [["config::outer"]])


class SymbolFiles(Symbols):
    def split(self, binary, debug_file):
        """Move the debug information to DEBUG_FILE; return the addresses of a function."""
        addresses = symbol(binary, "5outer")
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", "--only-keep-debug", binary, debug_file)
        tool("strip", binary)
        return addresses

    def test_debuglink_is_followed_unless_stale(self):
        for flag in ("-Wl,--build-id", "-Wl,--build-id=none"):
            with self.subTest(flag):
                binary, debug_file = self.cxx(flag), self.folder / ".debug" / "app.debug"
                addresses = self.split(binary, debug_file)
                tool("objcopy", f"--add-gnu-debuglink={debug_file}", binary)
                self.assertIn(self.cxx_stack(), self.users_stacks(binary, addresses))
                harness.compile_to(debug_file, SOURCES / "inlined.cc", flags=[flag])
                self.assertEqual(self.stacks(binary, addresses[:1])[0][0][:3], ("-", "-", 0))

    def test_debug_file_is_found_by_build_id(self):
        binary = self.cxx("-Wl,--build-id")
        name = identity(binary)
        addresses = self.split(binary, self.folder / ".build-id" / name[:2] / f"{name[2:]}.debug")
        self.assertNotIn(self.cxx_stack(), self.users_stacks(binary, addresses))
        self.assertIn(self.cxx_stack(),
                      self.users_stacks(binary, addresses, env={"ENVRACE_DEBUG_DIR": self.folder}))

    def assert_unnamed(self, binary, known_as, addresses, cause):
        for stack in self.stacks(binary, addresses, known_as=known_as):
            self.assertEqual([frame[:3] for frame in stack], [("-", "-", 0)])
        self.assertEqual(len(self.warnings), 1)
        self.assertIn(f"{binary} {cause}", self.warnings[0])

    def test_another_file_gives_one_warning_and_no_names(self):
        for flag in ("-Wl,--build-id", "-Wl,--build-id=none"):
            binary = self.cxx(flag)
            recorded = (binary, identity(binary), symbol(binary, "5outer"))
            self.cxx(flag, "-O1")
            self.assert_unnamed(*recorded, "has been rebuilt")
        binary.write_text("no program")
        self.assert_unnamed(*recorded, "is not an ELF file")
        binary.unlink()
        self.assert_unnamed(*recorded, "has been deleted")
        os.mkfifo(binary)
        self.assert_unnamed(*recorded, "is not a regular file")
        binary.unlink()
        binary.symlink_to(os.devnull)
        self.assert_unnamed(*recorded, "is not a regular file")

    def test_stored_answers_need_no_file(self):
        binary = self.cxx().rename(self.folder / os.fsdecode(b"caf\xe9 \xff"))
        known_as, lock = identity(binary), symbol(binary, "8env_lock")[0]
        questions = [(verb, address) for address in (*symbol(binary, "5outer"), lock)
                     for verb in ("frames", "function", "data", "type")]
        first = self.ask(binary, [*questions, ("export", "stored")])[:-1]
        binary.unlink()
        again = self.ask(binary, [("import", "stored"), *questions, ("export", "copy")], known_as)
        self.assertEqual((again[1:-1], self.warnings), (first, []))
        self.assertEqual((self.folder / "copy").read_text(), (self.folder / "stored").read_text())

        # What could not be looked up is not stored, so that the warning is not lost.
        self.ask(binary, [*questions, ("export", "empty")], known_as)
        self.ask(binary, [("import", "empty"), *questions], known_as)
        self.assertEqual(len(self.warnings), 1)

    def test_damaged_files_do_no_harm(self):
        binary = self.cxx("-Wl,--build-id")
        known_as, whole = identity(binary), binary.read_bytes()
        questions = [("frames", address) for address in symbol(binary, "5outer")]
        questions.append(("type", symbol(binary, "8env_lock")[0]))
        chooser = random.Random(1)
        for _ in range(60):
            damaged = bytearray(whole)
            for _ in range(20):
                damaged[chooser.randrange(len(whole))] = chooser.randrange(256)
            binary.write_bytes(damaged)
            self.assertEqual(len(self.ask(binary, questions, known_as)), len(questions))


class ManyPrograms(Symbols):
    def report_on_copies(self, count):
        """The stacks of each race, and the reporter's peak memory."""
        binary = harness.build("cases/race_far_apart.rs")
        copies = [shutil.copy(binary, self.folder / f"copy{i}") for i in range(count)]
        self.record(["sh", "-c", "for suite; do $suite --test-threads=1; done", "sh", *copies],
                    check=True)
        with subprocess.Popen([harness.REPORTER, "--format", "json", self.trace], text=True,
                              stdout=subprocess.PIPE, env=harness.environment(None)) as reporter:
            findings = json.load(reporter.stdout)["findings"]
            peak = os.wait4(reporter.pid, 0)[2].ru_maxrss
        return [[access["stack"] for access in race["accesses"]] for race in findings], peak

    def test_memory_follows_the_largest_and_closed_ones_keep_their_lines(self):
        (stacks,), peak = self.report_on_copies(1)
        lines = [(frame["file"], frame["line"]) for stack in stacks for frame in stack]
        self.assertTrue(any(str(file).endswith("race_far_apart.rs") for file, _ in lines))
        races, peak_of_many = self.report_on_copies(20)
        self.assertEqual([[(frame["file"], frame["line"]) for stack in race for frame in stack]
                          for race in races], [lines] * 20)
        self.assertLess(peak_of_many, 2.5 * peak)


class SymbolsOfOtherPlatforms(Symbols):
    def link(self, target, *flags):
        harness.require("ld.lld", "clang")
        binary = self.folder / target
        tool("clang", f"--target={target}", "-g", "-fuse-ld=lld", "-nostdlib", *flags,
             SOURCES / "freestanding.c", "-o", binary)
        return binary

    def test_elf_for_other_cpus(self):
        for target in ("aarch64-linux-gnu", "i386-linux-gnu"):
            binary = self.link(target, "-Wl,-e,main")
            (stack,) = self.stacks(binary, symbol(binary, "^count$")[:1])
            self.assertEqual(stack[0][:2], ("count", str(SOURCES / "freestanding.c")))
            self.assertEqual(self.ask(binary, [("type", symbol(binary, "counters")[0])]),
                             [["int[]"]])

    def test_mach_o_alone_and_in_a_universal_file(self):
        harness.require("llvm-nm", "llvm-objdump")
        slices = [self.link(f"{cpu}-apple-macos11", "-g0", "-mlinker-version=600")
                  for cpu in ("arm64", "x86_64")]
        universal, header, body = self.folder / "universal", struct.pack(">II", 0xcafebabe, 2), b""
        for binary in slices:
            header += struct.pack(">5I", 0, 0, 48 + len(body), binary.stat().st_size, 0)
            body += binary.read_bytes()
        universal.write_bytes(header + body)
        for binary in slices:
            commands = tool("llvm-objdump", "--macho", "--private-headers", binary)
            known_as = uuid.UUID(re.search(r"uuid (\S+)", commands)[1]).hex
            table = map(str.split, tool("llvm-nm", "-U", binary).splitlines())
            at = {name: int(address, 16) for address, _, name in table}
            questions = [("function", at["_count"] + 4), ("function", at["_main"]),
                         ("data", at["_counters"] + 8), ("function", at["_counters"])]
            for path in (binary, universal):
                self.assertEqual(self.ask(path, questions, known_as, "mach-o"),
                                 [["count"], ["main"], ["counters", "8", "16"], ["-"]])
        self.assertEqual(self.ask(universal, questions, "ab" * 16, "mach-o"), [["-"]] * 4)
        self.assertIn("has been rebuilt", self.warnings[0])

        whole, chooser = binary.read_bytes(), random.Random(1)
        for _ in range(60):
            damaged = bytearray(whole[:chooser.choice((len(whole), chooser.randrange(len(whole))))])
            for _ in range(8 if len(damaged) > 1024 else 0):
                damaged[chooser.randrange(1024)] = chooser.randrange(256)
            binary.write_bytes(damaged)
            self.assertEqual(len(self.ask(binary, questions, known_as, "mach-o")), 4)


class Obstacles(Symbols):
    def obstacle(self, path):
        return self.ask(path, [("obstacle", "-")], "00")[0][0]

    def program(self, name, *flags, compiler=None):
        return harness.compile_to(self.folder / name, SOURCES / "freestanding.c", flags=flags,
                                  compiler=compiler)

    def test_ordinary_files_show_none(self):
        (self.folder / "script").write_text("#!/bin/sh\n")
        (self.folder / "loop").write_text(f"#!{self.folder}/loop\n")
        (self.folder / "empty").touch()
        os.mkfifo(self.folder / "pipe")
        self.program("dynamic")
        for name in ("dynamic", "script", "loop", "empty", "pipe", "missing"):
            self.assertEqual(self.obstacle(self.folder / name), "-", name)

    def test_static_programs_and_their_scripts(self):
        for flag in ("-static", "-static-pie"):
            self.assertIn("drop -static", self.obstacle(self.program("static", flag)))
        (self.folder / "script").write_text(f"#! {self.folder}/static -x\n")
        self.assertIn("interpreter", self.obstacle(self.folder / "script"))
        rust = harness.build("symbols/inlined.rs", "release",
                             flags=("-Ctarget-feature=+crt-static",))
        self.assertIn('RUSTFLAGS="-C target-feature=-crt-static"', self.obstacle(rust))

    def test_other_libc_and_cpu(self):
        self.assertIn("musl", self.obstacle(self.program("musl", compiler="musl-gcc")))
        foreign = bytearray(self.program("foreign").read_bytes())
        foreign[18:20] = struct.pack("<H", 243)  # RISC-V
        (self.folder / "foreign").write_bytes(foreign)
        self.assertIn("another CPU", self.obstacle(self.folder / "foreign"))

    def test_setgid_counts_only_for_another_group(self):
        program = self.program("privileged")
        program.chmod(0o2755)
        self.assertEqual(self.obstacle(program), "-")
        groups = {1} if os.geteuid() == 0 else set(os.getgroups())
        if not groups - {os.getgid()}:
            harness.skip("this user belongs to no second group")
        os.chown(program, -1, min(groups - {os.getgid()}))
        program.chmod(0o2755)
        self.assertIn("setgid", self.obstacle(program))
