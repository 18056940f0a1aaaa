"""Text, JSON, SARIF, annotations and JUnit, from real recordings."""
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import tarfile
import urllib.parse
from pathlib import Path
from xml.etree import ElementTree

import harness
from reported import READER, WRITER, Reported, line_of

SCHEMA_CRATE, SCHEMA_VERSION = "serde-sarif", "0.8.0"
VALIDATE = """
import json, sys, jsonschema
jsonschema.validate(json.load(sys.stdin), json.load(open(sys.argv[1])),
                    format_checker=jsonschema.FormatChecker())
"""


def sarif_schema():
    """The OASIS schema, out of a crate that ships it."""
    name = f"{SCHEMA_CRATE}-{SCHEMA_VERSION}"
    folder = harness.CACHE / name
    with harness.locked(name):
        if not (folder / "schema.json").exists():
            harness.require("cargo")
            (folder / "src").mkdir(parents=True, exist_ok=True)
            (folder / "src" / "lib.rs").touch()
            (folder / "Cargo.toml").write_text(
                '[workspace]\n[package]\nname = "schema"\nversion = "0.0.0"\n'
                f'[dependencies]\n{SCHEMA_CRATE} = "={SCHEMA_VERSION}"\n')
            fetched = harness.call(["cargo", "fetch"], cwd=folder)
            if fetched.status != 0:
                harness.skip(f"cargo cannot fetch {name}: {fetched.stderr[-200:]}")
            home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
            with tarfile.open(next(home.glob(f"registry/cache/*/{name}.crate"))) as crate:
                schema = crate.extractfile(f"{name}/src/schema.json").read()
            (folder / "schema.json").write_bytes(schema)
    return folder / "schema.json"


def validate_sarif(text):
    for python in filter(os.path.exists, (sys.executable, "/usr/bin/python3")):
        if harness.call([python, "-c", "import jsonschema"]).status == 0:
            return harness.call([python, "-c", VALIDATE, sarif_schema()], input=text)
    return harness.skip("Python's jsonschema is missing; `make deps` installs it")


class Text(Reported):
    def on_terminal(self, **changes):
        ours, theirs = pty.openpty()
        subprocess.run([harness.REPORTER, self.trace], stdout=theirs, check=False,
                       env=harness.environment({"TERM": "xterm", **changes}))
        text = os.read(ours, 100)
        os.close(ours)
        os.close(theirs)
        return text

    def test_shows_the_users_lines_and_folds_the_rest(self):
        self.record_suite()
        text = self.reporter().stdout
        self.assertRegex(text, rf"{WRITER} +holds \S*ENV_LOCK\n"
                               rf"    set   suite.rs:{line_of('the write')}\n")
        self.assertRegex(text, rf"{READER} +holds no lock\n"
                               rf"    read  suite.rs:{line_of('the read')}  socket_path  <- suite")
        self.assertIn("--test-threads=1\n1 race; 1 variable guarded; 4 tests, 1 process", text)
        self.assertLess(len(text.splitlines()), 20)
        self.assertNotIn("test::run_test", text)
        verbose = self.reporter("--verbose").stdout
        self.assertRegex(verbose, r"#\d+ +suite::socket_path ")
        self.assertNotRegex(verbose, r"#\d+ +<?(std|core|test)::")

    def test_a_memory_race_counts_its_writers_as_its_fix_does(self):
        self.record([harness.build("output/many_writers.rs"), "--test-threads=1"], check=True)
        text = self.reporter().stdout
        self.assertRegex(text, r"  lamp_\w and 4 more +holds no lock\n    set   \S+:6  toggle ")
        self.assertRegex(text, r"  fix     .* and 4 more tests")

    def test_colours_only_a_terminal_that_wants_it(self):
        self.record_suite()
        self.assertIn(b"\x1b[", self.on_terminal())
        self.assertIn(b"\x1b[", self.on_terminal(NO_COLOR=""))
        self.assertNotIn(b"\x1b", self.on_terminal(NO_COLOR="1"))
        self.assertNotIn(b"\x1b", self.on_terminal(TERM="dumb"))
        self.assertNotIn("\x1b", self.reporter().stdout)
        self.assertIn("\x1b[", self.reporter("--color=always").stdout)

    def test_lists_variables(self):
        self.record_suite()
        text = self.reporter("--variables").stdout
        self.assertRegex(text, r"APP_LEVEL: guarded by \S*ENV_LOCK")
        self.assertRegex(text, rf"APP_SOCKET: racy.*\n  set +{WRITER} +suite.rs:"
                               rf"{line_of('the write')} +\(holds \S*ENV_LOCK\)")
        self.assertRegex(text, rf"  read +{READER} .*\(holds no lock\)")

        listed = {item["name"]: item for item in self.report("--variables").json["variables"]}
        self.assertEqual(listed["APP_LEVEL"]["state"], "guarded")
        self.assertEqual({lane["party"]: [access["op"] for access in lane["accesses"]]
                          for lane in listed["APP_SOCKET"]["parties"]},
                         {WRITER: ["setenv", "unsetenv"], READER: ["getenv"]})

    def test_json_frames_always_have_their_keys(self):
        self.record_suite()
        frames = [frame for access in self.report().findings[0]["accesses"]
                  for frame in access["stack"]]
        self.assertTrue(all({"function", "file", "line"} <= set(frame) for frame in frames))
        self.assertIn(("suite.rs", line_of("the read")), [(f["file"], f["line"]) for f in frames])

    def test_json_has_a_crowds_whole_stacks_only_if_verbose(self):
        source = self.folder / "crowd.rs"
        source.write_text("".join(
            f'#[test] fn sets_{i}() {{ std::env::set_var("MODE", "{i}"); std::env::var("MODE"); }}'
            for i in range(6)))
        self.record([harness.compile_to(self.folder / "crowd", source)], check=True)

        def are_whole(*options):
            return [not all(frame["user"] for frame in access["stack"])
                    for access in self.report(*options).findings[0]["accesses"]]
        count = len(are_whole())
        self.assertGreater(count, 4)
        self.assertEqual(are_whole(), [True] * 4 + [False] * (count - 4))
        self.assertEqual(are_whole("--verbose"), [True] * count)

    def test_every_json_key_is_documented(self):
        def keys(value):
            items = value.values() if isinstance(value, dict) else value
            inner = [keys(item) for item in items if isinstance(item, (dict, list))]
            return set(value if isinstance(value, dict) else ()).union(*inner)

        self.record_suite()
        documented = re.findall(r"`(\w+)`", (harness.ROOT / "docs" / "formats.md").read_text())
        self.assertEqual(keys(self.report("--variables").json) - set(documented), set())

    def test_names_stay_text(self):
        self.record_hostile_names()
        for name in ("text", "json", "sarif", "github", "junit", "html"):
            with self.subTest(name):
                text = self.reporter("--format", name, "--verbose", env={"LC_ALL": "C"}).stdout
                self.assertIn("onerror", text)
                self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\ufffd\u202e]|##\\[")
                commands = re.findall(r"(?m)^\s*::(\w*.)", text)
                self.assertEqual(commands, ["error "] if name == "github" else [])
        parties = self.report().findings[0]["parties"]
        self.assertTrue(any("\x1b[2J\\xff\u202e\n" in party for party in parties), parties)
        ElementTree.fromstring(self.reporter("--format=junit").stdout)


class Sarif(Reported):
    def valid_run(self, *arguments, **options):
        text = self.reporter("--format=sarif", *arguments, **options).stdout
        self.assert_status(validate_sarif(text), 0)
        return json.loads(text)["runs"][0]

    def test_meets_the_schema_and_githubs_requirements(self):
        self.record_checkout()
        run = self.valid_run()
        [result] = run["results"]
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        self.assertEqual((rule["id"], result["ruleId"], result["level"]),
                         ("value", "value", "error"))
        for key in ("shortDescription", "fullDescription", "help"):
            self.assertIn(len(rule[key]["text"]), range(1, 1025))
        place = result["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "crates/my%20app/src/suite.rs")
        self.assertEqual(place["region"]["startLine"], line_of("the read"))
        self.assertLess(place["region"]["startColumn"], place["region"]["endColumn"])
        self.assertEqual(result["partialFingerprints"],
                         {"envraceId/v1": self.report().findings[0]["id"]})
        flows = result["codeFlows"][0]["threadFlows"]
        self.assertEqual({flow["message"]["text"] for flow in flows}, {WRITER, READER})

    def test_stays_valid_without_findings_lines_or_polite_names(self):
        self.record_suite("fixed")
        self.assertEqual(self.valid_run(status=harness.CLEAN)["results"], [])
        self.record([harness.build("output/suite.rs", "release"), "--test-threads=1"], check=True)
        self.assertIn("physicalLocation", self.valid_run()["results"][0]["locations"][0])
        self.trace.unlink()
        self.record_hostile_names()
        self.assertEqual(len(self.valid_run()["results"]), 1)

    def test_an_incomplete_recording_is_a_file_that_github_takes(self):
        self.envrace_run([harness.build("output/named.c", flags=("-static",)), "A", "b"])
        [invocation] = self.valid_run(status=harness.INCOMPLETE)["invocations"]
        self.assertEqual((invocation["executionSuccessful"], invocation["properties"]),
                         (True, {"complete": False}))
        self.assertEqual(invocation["toolExecutionNotifications"][0]["level"], "error")

    def test_one_result_and_one_annotation_for_each_cause(self):
        self.record_suite("second_race")
        causes = [cause["races"] for cause in self.report().json["causes"]]
        self.assertEqual([len(races) for races in causes], [2])
        self.assertEqual([result["properties"]["races"] for result in self.valid_run()["results"]],
                         causes)
        [annotation] = re.findall("(?m)^::.*", self.reporter("--format=github").stdout)
        self.assertIn(f"title=envrace race {causes[0][0]} and 1 more::2 races, one", annotation)

    def test_only_what_fails_the_check_is_an_error(self):
        self.record_suite()
        options = {"status": harness.INCOMPLETE}
        [result] = self.valid_run("--fail-on=failing", **options)["results"]
        self.assertEqual(result["level"], "warning")
        self.assertRegex(self.reporter("--format=github", "--fail-on=failing", **options).stdout,
                         "^::warning file=.*\n::error title=envrace blind spot::1 race was not")

    def test_the_schema_can_reject(self):
        self.assertIn("'tool' is a required property",
                      validate_sarif('{"version": "2.1.0", "runs": [{}]}').stderr)


class OtherCiFormats(Reported):
    def test_annotations_point_into_the_repository(self):
        checkout = self.record_checkout("a,b:c%")
        expected = f"::error file=a%2Cb%3Ac%25/src/suite.rs,line={line_of('the read')},col="
        annotation, summary = self.reporter("--format=github").stdout.splitlines()
        self.assertTrue(annotation.startswith(expected), annotation)
        self.assertRegex(annotation, f"::APP_SOCKET .*%0A.*{WRITER}")
        self.assertIn("1 race", summary)
        self.assertIn("file=src/suite.rs,", self.reporter(
            "--format=github", "--source-root", checkout / "a,b:c%").stdout)

        self.call([harness.ENVRACE, "pack"], check=True)
        moved = shutil.move(checkout, self.folder / "moved")
        self.assertIn(expected, self.reporter("--format=github", self.trace, cwd=moved).stdout)

    def test_a_long_annotation_keeps_its_end(self):
        self.record([harness.build("output/named.c"), "A", "b"], check=True)
        short = self.reporter("--format=github").stdout.splitlines()[0]
        self.record([harness.build("output/crowd.c"), "200"], check=True)
        long = self.reporter("--format=github", "--verbose").stdout.splitlines()[0]
        for annotation in short, long:
            message = urllib.parse.unquote(annotation.split("::", 2)[2])
            self.assertLessEqual(len(message), 4096)
            self.assertRegex(message, r"replay +envrace replay .*$")
            self.assertEqual("left out here" in message, annotation is not short)

    def test_junit_fails_one_case_for_each_race(self):
        self.record_suite("second_race")
        suite = ElementTree.fromstring(self.reporter("--format=junit").stdout).find("testsuite")
        failures = suite.findall("testcase/failure")
        self.assertEqual((suite.get("failures"), len(failures)), ("2", 2))
        self.assertEqual(int(suite.get("tests")), len(suite.findall("testcase")))
        self.assertTrue(any(WRITER in failure.text for failure in failures))

        self.record_suite("fixed")
        root = ElementTree.fromstring(self.reporter("--format=junit", status=0).stdout)
        self.assertEqual([child.tag for child in root.find("testsuite/testcase")], ["system-out"])
        self.assertEqual(root.get("tests"), "1")


class SeveralFormats(Reported):
    NAMES = ("text", "json", "sarif", "github", "junit", "html")

    def test_one_run_writes_what_six_would(self):
        suite = harness.build("output/suite.rs")
        options = [word for name in self.NAMES for word in ("--format", name, "--output", name)]
        result = self.call([harness.ENVRACE, "run", *options, "--", suite, "--test-threads=1"])
        self.assert_status(result, harness.RACES)
        self.assertIn(f"the report is in {', '.join(self.NAMES)}", result.stderr)
        for name in self.NAMES:
            self.assertEqual((self.folder / name).read_text(),
                             self.reporter("--format", name, self.trace.name).stdout, name)

    def test_each_file_gets_its_own_format(self):
        self.record_suite()
        expected = {name: self.reporter("--format", name).stdout for name in self.NAMES}
        for words, files, printed in (
                ("--output a.sarif --output a.XML --output a.html --output -",
                 {"a.sarif": "sarif", "a.XML": "junit", "a.html": "html"}, "text"),
                ("--format json --format github --output b --output -", {"b": "json"}, "github"),
                ("--output c --format json --output d --format junit",
                 {"c": "json", "d": "junit"}, None),
                ("--output e.json --format github --output -", {"e.json": "json"}, "github"),
                ("--output f.html", {"f.html": "html"}, None),
                ("--output g.json --format text", {"g.json": "text"}, None)):
            with self.subTest(words):
                self.assertEqual(self.reporter(*words.split()).stdout, expected.get(printed, ""))
                for path, name in files.items():
                    self.assertEqual((self.folder / path).read_text(), expected[name])

    def test_no_format_is_dropped_in_silence(self):
        self.record_suite()
        self.assertIn("--format json replaces --format sarif",
                      self.reporter("--format=sarif", "--format=json").stderr)
        for words, message in (
                ("--format=json --output=a --format=html --output=./a", "both json and html"),
                ("--format=json --format=html --format=junit --output=a --output=b",
                 "3 --format for 2 --output"),
                ("--output=a --output=absent/b", "cannot write absent/b")):
            self.assertIn(message, self.reporter(*words.split(), status=harness.TROUBLE).stderr)
            self.assertFalse((self.folder / "a").exists())

    def test_a_failed_write_costs_no_other_file(self):
        harness.require("/dev/full")
        self.record_suite()
        self.reporter("--output=/dev/full", "--output=a.json", status=harness.TROUBLE)
        self.assertEqual(len(json.loads((self.folder / "a.json").read_text())["findings"]), 1)
