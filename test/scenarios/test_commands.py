"""The command lines of envrace and envrace-report, their manual pages and their completion."""
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess

import harness
from harness import CLEAN, ENVRACE, INCOMPLETE, RACES, REPORTER, TROUBLE
from reported import SOURCE, Reported

COMPLETION = harness.ROOT / "packaging" / "completion"
MANUALS = harness.ROOT / "docs" / "man"
SUBCOMMANDS = ("run", "replay", "why", "fix", "audit", "report", "pack", "init", "doctor")


def options_of(subcommand):
    usage = harness.call([ENVRACE, subcommand, "--help"], check=True).stdout
    return set(re.findall(r"(?m)^ +(--[a-z-]+)", usage))


class Reporter(Reported):
    def test_finds_its_trace_and_run(self):
        self.assertIn("trace.bin: ", self.reporter(status=TROUBLE).stderr)
        self.record_suite()
        self.record_suite("fixed")
        self.reporter(status=CLEAN)
        self.reporter(self.trace, "--run", "1")
        self.trace.rename(self.folder / "other")
        self.assertIn("run 2 of other",
                      self.reporter(env={"ENVRACE_TRACE": "other"}, status=CLEAN).stdout)
        self.assert_status(self.call([ENVRACE, "report", "--run=1", "other"]), RACES)

    def test_names_each_mistake(self):
        self.record_suite()
        for arguments, cause in (
                (["--format=xml"], "unknown format 'xml'"), (["--format"], "--format needs a"),
                (["--colour"], "unknown option --colour"), (["-x"], "unknown option -x"),
                (["--color=red"], "'red'"), (["--run=0"], "'0'"), (["--run=-1"], "'-1'"),
                (["--run=4294967297"], "'4294967297'"), (["--run=9"], "run 9"),
                (["--verbose=yes"], "--verbose takes no value"), (["--output="], "empty"),
                (["--output=no/where"], "no/where: No such file"), (["--output=."], "directory"),
                (["--source-root=trace.bin"], "not a folder"), (["--suppressions=."], "directory"),
                (["--suppressions=trace.bin"], "trace.bin: "), (["\x1b[2J"], "\\x1b[2J"),
                (["--variables", "--format=junit"], "--variables works with")):
            with self.subTest(arguments):
                result = self.reporter(*arguments, status=TROUBLE)
                self.assertEqual((result.stdout, result.stderr.count("\n")), ("", 1))
                self.assertIn(cause, result.stderr)

    def test_output_spares_traces_and_inputs(self):
        self.record_suite()
        shutil.copy(self.trace, self.folder / "copy")
        (self.folder / "link").symlink_to("copy")
        (self.folder / "supp").write_text("test:x\n")
        for name in ("trace.bin", "copy", "link", "supp"):
            self.reporter("--suppressions=supp", "--output", name, status=TROUBLE)
        self.reporter("copy")
        self.assertEqual((self.folder / "supp").read_text(), "test:x\n")

        result = self.reporter("--output=report")
        self.assertEqual(result.stdout, "")
        self.assertIn("1 race", result.stderr)
        self.assertEqual((self.folder / "report").read_text(), self.reporter().stdout)

    def test_a_failed_write_is_trouble_and_keeps_the_old_file(self):
        self.record_suite()
        (self.folder / "report").write_text("yesterday's")
        result = self.reporter(
            "--output=report", status=TROUBLE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertIn("File too large", result.stderr)
        self.assertEqual((self.folder / "report").read_text(), "yesterday's")
        self.assertEqual(sorted(os.listdir(self.folder)), ["report", "trace.bin"])

    def test_a_closed_pipe_is_no_error(self):
        self.record_suite()
        closed, pipe = os.pipe()
        os.close(closed)
        self.addCleanup(os.close, pipe)
        for command, status in (([REPORTER, self.trace], RACES),
                                ([REPORTER, "--format=html", self.trace], RACES),
                                ([ENVRACE, "pack", self.trace], CLEAN),
                                ([ENVRACE, "--help"], CLEAN), ([ENVRACE, "why", "-h"], CLEAN)):
            piped = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
            self.assertEqual((piped.returncode, piped.stderr), (status, b""), command)
        # The command under test keeps the usual signal.
        self.assert_status(self.call([ENVRACE, "sh", "-c", "kill -PIPE $$"]), 128 + signal.SIGPIPE)


class ShortForms(Reported):
    def test_version_and_help(self):
        version = (harness.ROOT / "VERSION").read_text().strip()
        for tool in (ENVRACE, REPORTER):
            self.assertEqual(self.call([tool, "--version"]).stdout, f"{tool.name} {version}\n")
            self.assertIn("usage:", self.call([tool, "--help"], check=True).stdout)
        self.assert_status(self.call([ENVRACE]), TROUBLE)
        self.assertIn("envrace pack", self.call([ENVRACE, "help", "pack"], check=True).stdout)

    def test_a_command_is_short_for_run(self):
        suite = [harness.build(SOURCE), "--test-threads=1"]
        for leading in ([], ["--no-confirm", "--color", "never"], ["--color=never", "--"]):
            result = self.call([ENVRACE, *leading, *suite])
            self.assert_status(result, RACES)
            self.assertRegex(result.stdout, r"(?s)test result: ok.*APP_SOCKET")
        self.assertIn("after the subcommand", self.call([ENVRACE, "--verbose", "report"]).stderr)

    def test_help_lists_just_the_options_that_are_taken(self):
        listed = {subcommand: options_of(subcommand) for subcommand in SUBCOMMANDS}
        self.assertNotIn("--run", listed["run"])
        for subcommand in SUBCOMMANDS:
            for option in set().union(*listed.values()) - {"--help", "--version"}:
                complaint = self.call([ENVRACE, subcommand, f"{option}=", "-x"]).stderr
                self.assertEqual(f"{option} belongs to another subcommand" in complaint,
                                 option not in listed[subcommand], complaint)

    def through_cargo(self, line):
        cargo = self.folder / "cargo"
        cargo.write_text('#!/bin/sh\nprintf "<%s>" "$@"\n')
        cargo.chmod(0o755)
        return self.call([harness.BUILD / "cargo-envrace", "envrace", *shlex.split(line)],
                         env={"PATH": f"{self.folder}:{os.environ['PATH']}"})

    def test_cargo_envrace_passes_arguments_on(self):
        for line, start in (
                ("--format junit test --verbose -- 'a b'", "<test><--verbose><--><a b><?xml"),
                ("audit --format json run --verbose", "<run><--verbose>{"),
                ("audit --format json", "<test>{"),
                ("run --format json echo", "\n{")):
            self.assertEqual(self.through_cargo(line).stdout[:len(start)], start, line)

    def test_cargo_envrace_why_takes_the_arguments_of_cargo_test(self):
        for line, printed in (("flaky", "<test>"),
                              ("flaky -p core --budget 5 --lib", "<test><-p><core><--lib>"),
                              ("--jobs=1 flaky --lib -- --jobs", "<test><--lib><--><--jobs>"),
                              ("flaky -- --ignored", "<test><--><--ignored>"),
                              ("flaky -- cargo nextest run", "<nextest><run>"),
                              ("flaky -- printf other", "other")):
            result = self.through_cargo(f"why {line}")
            self.assertEqual(result.stdout, printed)
            self.assertIn("ran no test named flaky", result.stderr)
        self.assertIn("name the test before cargo's -p",
                      self.through_cargo("why -p core flaky").stderr)


class Doctor(harness.Scenario):
    def doctor(self, status, **changes):
        result = self.call([ENVRACE, "doctor"], env={"TMPDIR": self.folder, **changes})
        self.assert_status(result, status)
        self.assertEqual(os.listdir(self.folder), [])
        return {line[9:22].strip(): line[:8].strip() for line in result.stdout.splitlines()[:-2]}

    def test_finds_all_in_order(self):
        harness.require("rustc")
        topics = ("library", "recording", "locks", "libc's reads", "own unwinder", "libunwind",
                  "symbols", "sandbox", "Rust")
        self.assertEqual(self.doctor(CLEAN), dict.fromkeys(topics, "ok"))

    def test_needs_no_compiler(self):
        outcomes = self.doctor(CLEAN, PATH=self.folder)
        self.assertEqual((outcomes["recording"], outcomes["Rust"]), ("ok", "limited"))

    def test_notices_a_library_that_records_nothing(self):
        self.assertEqual(self.doctor(INCOMPLETE, ENVRACE_LIBRARY="absent"), {"library": "FAILED"})
        idle = harness.build("output/named.c", flags=("-shared", "-fPIC"))
        self.assertEqual(self.doctor(INCOMPLETE, ENVRACE_LIBRARY=idle)["recording"], "FAILED")


class Manuals(harness.Scenario):
    def complete(self, line):
        script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _envrace; '
                  'printf "%s\\n" "${COMPREPLY[@]}"')
        return set(self.call(["bash", "-c", script, "bash", COMPLETION / "envrace.bash",
                              *line.split(" ")], check=True).stdout.splitlines()) - {""}

    def test_pages_are_well_formed_and_have_every_option(self):
        harness.require("groff")
        text = ""
        for page in ("envrace.1", "envrace-report.1"):
            self.assertEqual(self.call(["groff", "-man", "-ww", "-z", MANUALS / page]).output, "")
            text += (MANUALS / page).read_text().replace("\\-", "-")
        for subcommand in SUBCOMMANDS:
            for option in options_of(subcommand):
                self.assertIn(option, text)

    def test_bash_completion(self):
        harness.require("bash")
        (self.folder / "my trace.bin").touch()
        for subcommand in SUBCOMMANDS:
            self.assertEqual(self.complete(f"envrace {subcommand} --") - {"--help", "--version"},
                             options_of(subcommand) - {"--help", "--version"})
        self.assertEqual(self.complete("envrace "), set(SUBCOMMANDS))
        self.assertEqual(self.complete("envrace-report --format j"), {"json", "junit"})
        self.assertEqual(self.complete("envrace-report --format = s"), {"sarif"})
        self.assertEqual(self.complete("envrace-report --color never m"), {"my trace.bin"})
        self.assertIn("bash", self.complete("envrace run --budget 5 -- bas"))
        self.assertEqual(self.complete("envrace cargo test --form"), set())

    def test_zsh_completion(self):
        harness.require("zsh")
        script = r'''
            zmodload zsh/zpty
            zpty shell zsh -f -i
            zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
            zpty -w shell 'show() { print -r "got<$BUFFER>"; BUFFER= }; zle -N show'
            zpty -w shell 'bindkey -e; bindkey "^T" show; print rea${:-}dy'
            zpty -r shell seen '*ready*'
            shift
            for line; do
                zpty -w -n shell "$line"$'\t\C-t'
                zpty -r shell seen '*got<*>*'
                print -r -- "${${seen##*got<}%%>*}"
            done
            zpty -d shell'''
        lines = {"envrace repl": "envrace replay",
                 "envrace run --no-c": "envrace run --no-confirm",
                 "envrace --bud": "envrace --budget=",
                 "envrace pack --b": "envrace pack --build-tools",
                 "envrace-report --format sa": "envrace-report --format sarif"}
        result = self.call(["zsh", "-f", "-c", script, "zsh", COMPLETION, *lines],
                           env={"TERM": "xterm"}, check=True)
        self.assertEqual([line.strip() for line in result.stdout.splitlines()], [*lines.values()])
        offered = (COMPLETION / "_envrace").read_text()
        for subcommand in SUBCOMMANDS:
            for option in options_of(subcommand):
                self.assertIn(option, offered)
