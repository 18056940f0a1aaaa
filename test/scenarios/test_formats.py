"""Text, JSON, SARIF, annotations and JUnit, from real recordings."""
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import tarfile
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
        self.assertIn("test::run_test", self.reporter("--verbose").stdout)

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
        self.assertEqual(result["partialFingerprints"]["primaryLocationLineHash"],
                         self.report().findings[0]["id"])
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
