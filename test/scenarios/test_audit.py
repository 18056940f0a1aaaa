"""`envrace audit`: the state, the place and the evidence of each write."""
import gzip
import json
import os
import re
import shutil

import harness
import test_crates
import test_formats
import test_stored_traces
from harness import CLEAN, ENVRACE, INCOMPLETE, RACES, TROUBLE

SUBJECTS = harness.SUBJECTS / "audit"


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1)
                if text in line)


class Audit(harness.Scenario):
    def audit(self, *arguments, status=CLEAN, tool=(ENVRACE,), **options):
        """The rows, the worst first. self.json is the whole."""
        path = self.folder / "audit.json"
        result = self.call([*tool, "audit", "--format=json", "--output", path, *arguments],
                           **options)
        self.assert_status(result, status)
        self.json = json.loads(path.read_text())
        return self.json["sites"]

    def cargo_audit(self, *arguments, **options):
        harness.require("cargo")
        path = f"{harness.BUILD}{os.pathsep}{os.environ['PATH']}"
        return self.audit(*arguments, tool=("cargo", "envrace"),
                          env={"PATH": path, "CARGO_TARGET_DIR": None}, **options)

    def package(self, text):
        """A package with TEXT as its main.rs. Returns that file."""
        (self.folder / "Cargo.toml").write_text(
            '[package]\nname = "app"\nversion = "0.0.0"\nedition = "2021"\n')
        source = self.folder / "src" / "main.rs"
        source.parent.mkdir()
        source.write_text(text)
        return source

    def states(self, rows):
        return [(" ".join(row["variables"]), row["state"]) for row in rows]


class SevenSites(Audit):
    RUN = [("S4_DURING_DNS", "unsound"), ("S5_DURING_TZSET", "unsound"),
           ("S3_IDLE_THREAD", "threaded"), ("S1_BEFORE_THREADS", "alone"),
           ("S2_AFTER_JOIN", "alone"), ("S6_NEVER_RUNS", "not-run"), ("S7_TEST", "not-run"),
           ("S7_TEST", "not-run")]

    def setUp(self):
        super().setUp()
        self.source = self.package((SUBJECTS / "seven_sites.rs").read_text())

    def test_a_run_in_every_format(self):
        rows = self.cargo_audit("run", status=RACES)
        self.assertEqual(self.states(rows), self.RUN)
        dns, start = rows[0], line_of(self.source, "let dns")
        self.assertEqual((dns["file"], dns["line"]), ("src/main.rs", line_of(self.source, '"S4')))
        self.assertEqual([dns["reader"][key] for key in ("call", "under", "line")],
                         ["getaddrinfo", "to_socket_addrs", line_of(self.source, "localhost")])
        self.assertEqual([thread["line"] for thread in dns["threads"]], [start])
        self.assertIn(f"move it above src/main.rs:{start}", dns["fix"])
        self.assertEqual(self.audit("trace.bin", status=RACES), rows)
        documented = re.findall(r"`([\w-]+)`", (harness.ROOT / "docs" / "audit.md").read_text())
        keys = {*self.json, *self.json["summary"], *dns, *dns["reader"], *dns["threads"][0]}
        self.assertEqual(keys - set(documented), set())

        def shown(name):
            return self.call([ENVRACE, "audit", "--format", name]).stdout
        self.assertRegex(shown("text"), r"(?m)^unsound +src/main.rs:\d+  set_var of S4_DURING_DNS\n"
                                        r"  reader +getaddrinfo under to_socket_addrs at src/main")
        self.assertEqual(re.findall(r"(?m)^::(\w+) file=src/main.rs,line=", shown("github")),
                         ["error"] * 2 + ["warning"] + ["notice"] * 3)
        self.assert_status(test_formats.validate_sarif(shown("sarif")), 0)
        results = json.loads(shown("sarif"))["runs"][0]["results"]
        self.assertEqual([result["ruleId"] for result in results],
                         [state for _, state in self.RUN if state != "alone"])

        marked = {variable["name"] for variable in self.report("--variables").json["variables"]
                  for party in variable["parties"] for access in party["accesses"]
                  if access["memory_race"] and variable["state"] != "private"}
        self.assertEqual(marked, {"S4_DURING_DNS", "S5_DURING_TZSET"})

    def test_tests_and_several_traces(self):
        rows = self.cargo_audit("--trace=test.bin", "test", "--", "--test-threads=1", status=RACES)
        self.assertEqual(self.states(rows)[:3], [("S7_TEST", "unsound")] * 2 +
                         [("S1_BEFORE_THREADS", "not-run")])
        self.assertEqual(rows[0]["reader"]["party"], "stamps")
        self.assertEqual(self.audit("--sequential", "test.bin")[0]["state"], "threaded")
        self.cargo_audit("run", status=RACES)
        rows = self.cargo_audit("test.bin", "trace.bin", status=RACES)
        self.assertEqual([name for name, state in self.states(rows) if state == "not-run"],
                         ["S6_NEVER_RUNS"])

    def test_a_release_build_is_placed_by_its_names(self):
        self.assertEqual(self.states(self.cargo_audit("run", "--release", status=RACES)), self.RUN)

    def test_the_workspace_is_found_from_elsewhere(self):
        harness.require("cargo")
        for command in (["cargo", "run", "--manifest-path", self.folder / "Cargo.toml"],
                        ["sh", "-c", 'cd "$0" && cargo run', self.folder],
                        [self.folder / "target/debug/app"]):
            rows = self.audit("--trace", self.trace, "--", *command, cwd="/", status=RACES,
                              env={"CARGO_TARGET_DIR": None})
            self.assertEqual(self.states(rows), self.RUN)
            self.assertEqual({row["file"] for row in rows}, {"src/main.rs"})

    def test_a_trace_follows_its_checkout_and_notices_edits(self):
        rows = self.cargo_audit("run", status=RACES)
        moved = self.folder / "moved"
        moved.mkdir()
        for name in "src", "Cargo.toml":
            (self.folder / name).rename(moved / name)
        shutil.rmtree(self.folder / "target")
        self.assertEqual(self.audit("--source-root", moved, status=RACES), rows)
        source = moved / "src" / "main.rs"
        source.write_text("\n" + source.read_text())
        os.utime(self.trace, (0, 0))
        self.audit("--source-root", moved, status=RACES)
        self.assertIn("src/main.rs has changed", self.json["blind_spots"][0])


class Sources(Audit):
    def check_shapes(self, save):
        crate = shutil.copytree(SUBJECTS / "shapes", self.folder / "shapes")
        due = set()
        for source in crate.rglob("*.rs"):
            text = source.read_text()
            due |= {(str(source.relative_to(crate)), number, line.split("// due: ")[1])
                    for number, line in enumerate(text.splitlines(), 1) if "// due: " in line}
            source.write_bytes(save(text).encode())
        rows = self.cargo_audit("test", cwd=crate / "src")
        self.assertEqual(sorted((row["file"] or "", row["line"], row["state"]) for row in rows),
                         sorted(due))
        return {(row["call"], *row["variables"]): row for row in rows}

    def test_every_way_to_write_a_call(self):
        rows = self.check_shapes(str)
        guard, suite = rows["set_var", "FIRST", "SECOND"], SUBJECTS / "shapes/tests/suite.rs"
        self.assertEqual(set(guard["callers"]), {f"tests/suite.rs:{line_of(suite, f'{nth} caller')}"
                                                 for nth in ("first", "second")})
        self.assertIn("pass the value in to setting", guard["fix"])
        self.assertIn("Command::env", rows["set_var", "FOR_CHILD"]["fix"])
        listed = self.report("--variables", self.folder / "shapes/src/trace.bin").json["variables"]
        self.assertLessEqual({"IN_DOCTEST", "FROM_DOCTEST"}, {item["name"] for item in listed})

    def test_files_saved_on_windows(self):
        self.check_shapes(lambda text: "\ufeff" + text.replace("\n", "\r\n"))

    def test_a_write_with_no_line_clears_no_call(self):
        source = self.package("""fn main() {
            let name = std::env::args().nth(1).unwrap();
            std::env::set_var(&name, "1");
            if name.is_empty() { std::env::set_var(name.repeat(2), "2"); }
            if name.is_empty() { std::env::set_var("OTHER", "3"); }
        }""")
        (source.parent / "broken.rs").write_text("fn f() { std::env::set_var(")
        rows = self.cargo_audit("run", "--release", "NAME")
        self.assertEqual([(row["line"], row["state"]) for row in rows],
                         [(3, "threaded"), (4, "threaded"), (None, "alone"), (5, "not-run")])
        self.assertRegex(" ".join(self.json["blind_spots"]),
                         "src/broken.rs cannot be read.*CARGO_PROFILE_RELEASE_DEBUG")


class Threads(Audit):
    SOURCE = SUBJECTS / "threads.c"

    def only_row(self, company, status=CLEAN, flags=()):
        harness.require("/proc/self/task")
        rows = self.audit("--", harness.build(self.SOURCE, flags=flags), company, status=status)
        self.assertEqual([row["line"] for row in rows], [line_of(self.SOURCE, "the write")])
        return rows[0]

    def test_only_proof_clears_a_call(self):
        for company, state, evidence in (
                ("none", "alone", "one thread"), ("joined", "alone", "one thread"),
                ("idle", "threaded", ""), ("detached", "threaded", ""),
                ("unseen", "threaded", "did not see"), ("sandboxed", "threaded", "not counted")):
            with self.subTest(company):
                row = self.only_row(company)
                self.assertEqual(row["state"], state)
                self.assertIn(evidence, row["evidence"])

    def test_a_thread_of_a_librarys_constructor_counts(self):
        library = harness.build(SUBJECTS / "early_thread.c", flags=("-shared", "-fPIC"))
        row = self.only_row("none", flags=("-Wl,--no-as-needed", str(library)))
        self.assertEqual(row["state"], "threaded")

    def test_a_reader_and_its_locked_twin(self):
        row = self.only_row("reader", RACES)
        self.assertEqual((row["state"], row["reader"]["call"], row["reader"]["line"]),
                         ("unsound", "tzset", line_of(self.SOURCE, "the read")))
        self.assertEqual([thread["line"] for thread in row["threads"]],
                         [line_of(self.SOURCE, "the start")])
        self.assertIn(f"threads.c:{line_of(self.SOURCE, 'first thread')}, which starts", row["fix"])
        row = self.only_row("locked")
        self.assertEqual((row["state"], row["reader"]), ("threaded", None))
        row = self.only_row("piped")
        self.assertEqual(row["state"], "threaded")
        self.assertIn("not seen to meet", row["reader"]["doubt"])

    def test_a_plain_recording_notices_a_thread_between_two_writes(self):
        self.record([harness.build(self.SOURCE), "late"])
        self.assertEqual([row["state"] for row in self.audit()], ["threaded"])

    def test_a_long_run_clears_nothing(self):
        rows = self.audit("--", harness.build(self.SOURCE), "once", env={"ENVRACE_SIZE": "1"},
                          status=INCOMPLETE)
        self.assertEqual([row["state"] for row in rows], ["threaded"])

    def test_a_packed_trace_needs_no_binary(self):
        program = shutil.copy(harness.build(self.SOURCE), self.folder)
        rows = self.audit("--", program, "reader", status=RACES)
        self.call([ENVRACE, "pack"], check=True)
        os.unlink(program)
        self.assertEqual((self.audit(status=RACES), self.json["warnings"]), (rows, []))

    def test_rusts_own_order_accuses_nobody(self):
        harness.require("/proc/self/task")
        program = harness.build(SUBJECTS / "handed_over.rs", test=False)
        rows = self.audit("--", program, status=RACES)
        self.assertEqual([row["state"] for row in rows], ["unsound", *["threaded"] * 6, "not-run"])
        self.assertEqual(rows[0]["variables"], ["UNORDERED"])
        self.assertTrue(all(row["reader"]["doubt"] for row in rows[1:7]))
        rows = self.audit("--", harness.build(SUBJECTS / "handed_over.rs"))
        self.assertEqual(self.states(rows)[0], ("UNDER_LOCK", "threaded"))

    def test_a_lock_on_the_heap_is_a_doubt_until_reruns_settle_it(self):
        command = [harness.build(SUBJECTS / "heap_lock.rs"), "--test-threads=1"]
        row, = self.audit("--", *command, env={"HOLD": "1"})
        self.assertEqual(row["state"], "threaded")
        self.assertIn("BY_KEY may lead both tests to a lock", row["reader"]["doubt"])
        self.call([ENVRACE, "run", "--", *command])
        self.assertEqual(self.states(self.audit(status=RACES)), [("SETTING", "unsound")])

    def test_only_a_static_of_mere_data_is_known_to_lead_to_no_lock(self):
        def audit(*flags, **options):
            program = harness.build(SUBJECTS / "foreign_lock.rs", flags=flags)
            return self.audit("--", program, "--test-threads=1", **options)[0]
        self.assertIn("SHELF may lead both tests to a lock", audit()["reader"]["doubt"])
        if not harness.DARWIN:  # where no types are known
            self.assertEqual(audit("--cfg=plain", status=RACES)["state"], "unsound")

    def test_a_trace_that_lacks_the_proof_clears_nothing(self):
        for packed in sorted(test_stored_traces.TRACES.glob("*.bin.gz")):
            self.trace.write_bytes(gzip.decompress(packed.read_bytes()))
            result = self.call([ENVRACE, "audit", "--format=json"])
            states = {row["state"] for row in json.loads(result.stdout)["sites"]}
            self.assertTrue(states and states <= {"threaded", "unsound"}, str(result))
        self.trace.unlink()
        self.record([harness.build(self.SOURCE), "joined"])
        self.assertEqual(self.audit()[0]["state"], "alone")
        content = self.trace.read_bytes()
        self.trace.write_bytes(b"ALTERED".join(content.rsplit(b"SETTING", 1)))
        self.assertEqual({row["state"] for row in self.audit(status=INCOMPLETE)}, {"threaded"})


class Dependencies(Audit):
    @classmethod
    def setUpClass(cls):
        test_crates.Crates.setUpClass.__func__(cls)

    profile_flags = []

    def test_a_write_inside_temp_env_is_on_the_users_call(self):
        rows = self.audit("--trace", self.trace, "--", *self.cargo_test, "--offline", "--test",
                          "racy_plain_reader", "--", "--test-threads=1", cwd=test_crates.WORKSPACE,
                          env=test_crates.CARGO)
        self.assertEqual([(row["file"], row["line"], row["call"], row["writes"]) for row in rows
                          if row["state"] != "not-run"],
                         [("with_temp_env/tests/racy_plain_reader.rs", 6, "temp_env::with_var", 2)])
        self.assertIn("with_temp_env/tests/fixed_plain_reader.rs", {row["file"] for row in rows})

    def test_tokios_threads_come_before_main(self):
        rows = self.audit("--", test_crates.CARGO["CARGO_TARGET_DIR"] / "debug/examples/late_write")
        row, = (row for row in rows if row["state"] != "not-run")
        self.assertEqual(row["state"], "threaded")
        self.assertIn("#[tokio::main]", row["fix"])


class Usage(Audit):
    def test_mistakes_are_named(self):
        for arguments, cause in (
                (["sh", "-c", "true"], "-c"), (["true"], "goes after `--`"),
                (["--"], "no command"), (["missing.bin"], "missing.bin"),
                (["--format=html", "--", "true"], "no html format"),
                (["--baseline=x", "--", "true"], "--baseline"),
                (["--run=1", "--", "true"], "stored run"),
                (["--output=trace.bin", "--", "true"], "is the trace")):
            with self.subTest(arguments):
                result = self.call([ENVRACE, "audit", *arguments])
                self.assert_status(result, TROUBLE)
                self.assertIn(cause, result.stderr)

    def test_the_commands_failure_is_passed_on(self):
        self.assertEqual(self.audit("--", "sh", "-c", "exit 7", status=7), [])

    def test_names_stay_text_and_values_stay_out(self):
        source = self.folder / "odd.c"
        source.write_text('#include <stdlib.h>\nint main(void) {\n'
                          '    return setenv("A\\033[2J\\n::error::\\377", getenv("V"), 1);\n}\n')
        self.record([harness.compile_to(self.folder / "odd", source)], env={"V": "hunter2x"})
        for name in "text", "json", "sarif", "github":
            text = self.call([ENVRACE, "audit", "--verbose", "--format", name], check=True).stdout
            self.assertNotRegex(text, "(?m)\x1b|\ufffd|^::error|hunter2x")
