"""No value reaches a trace or a report, and masking leaves both useful."""
import html
import re
import shlex

import harness

SERIAL = "--test-threads=1"
SECRET = "hunter2-Zq8vN3xLw5Rt7YkP"
FORMATS = ("text", "json", "sarif", "github", "junit", "html")


class Secrets(harness.Scenario):
    def setUp(self):
        super().setUp()
        self.command = [harness.build("run/secrets.rs"), SERIAL]
        (self.folder / "tmp").mkdir()
        self.env = {"APP_TOKEN": SECRET, "INHERITED_SECRET": SECRET, "TMPDIR": self.folder / "tmp"}

    def files_with_a_secret(self):
        """Even eight bytes of the inherited value, or of the one that a test sets, count."""
        pieces = [text[start:start + 8].encode() for text in (SECRET, SECRET[::-1])
                  for start in (0, 4, 8, 12, 16)]
        contents = {path.name: path.read_bytes() for path in self.folder.rglob("*")
                    if path.is_file()}
        return {name for name, data in contents.items() if any(piece in data for piece in pieces)}

    def test_recording_keeps_no_value(self):
        self.record(self.command, env=self.env, check=True)
        self.assertEqual(self.report().summary(), [("value", "APP_TOKEN")])
        self.assertEqual(self.files_with_a_secret(), set())

    def test_values_are_kept_when_asked_for(self):
        self.record(self.command, env={**self.env, "ENVRACE_VALUES": "1"}, check=True)
        self.report()
        self.assertEqual(self.files_with_a_secret(), {"trace.bin", "report.json"})

    def test_reruns_leave_no_value_though_a_failure_prints_one(self):
        report = self.envrace_run(self.command, env=self.env)
        self.assertEqual([finding["evidence"] for finding in report.findings], ["confirmed"])
        self.assertIn("assertion", report.text)
        self.assertEqual(self.files_with_a_secret(), set())
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])


class Quoted(harness.Scenario):
    def reports(self, command, env):
        """Each format of one run, with the trace as one more."""
        options = [word for name in FORMATS for word in ("--format", name, "--output", name)]
        result = self.call([harness.ENVRACE, "run", "--verbose", *options, "--", *command], env=env)
        self.assert_status(result, harness.RACES)
        return {name: (self.folder / name).read_bytes().decode("latin-1")
                for name in (*FORMATS, "trace.bin")}

    def test_failures_of_every_shape(self):
        (self.folder / "vaults" / "ZQ-folder-71b8e0a3").mkdir(parents=True)
        reports = self.reports([harness.build("run/quoted_failures.rs"), SERIAL],
                               {"DEPLOY_KEY": "/ZQ7Kd9fMadeUpKey"})
        for name, text in reports.items():
            self.assertEqual(re.findall(r"ZQ[-0-9].{8}|4f9d2c71|MadeUp|71b8e0a3", text), [], name)
        failures = {race["variable"]: race["failure"] for race in self.report().findings}
        for variable, expected in (
                ("VAULT_final_newline", "unexpected token <value of VAULT_final_newline>"),
                ("VAULT_many_lines", "unexpected key <value of VAULT_many_lines>"),
                ("VAULT_printed", "<part of VAULT_printed>"),
                ("VAULT_inherited", r'refused Ok\("<value of DEPLOY_KEY>"\)'),
                ("VAULT_long", r"far too much: \[123456, 123456, .* \[... \d+ bytes cut\]"),
                ("<cwd>", "lost in <value of <cwd>>"),
                ("WIDGET_SHAPE", r'left: "<value 1 of WIDGET_SHAPE>"\n +right: "<value 2 of')):
            self.assertRegex(failures[variable], expected)
        self.assertIn("quoted_failures.rs:", failures["VAULT_long"])
        for name in FORMATS:
            self.assertIn("unexpected token", html.unescape(reports[name]), name)

    def test_a_masked_command_still_replays(self):
        suite = shlex.quote(str(harness.build("output/suite.rs")))
        script = f"test $# = 1 && test ${{#1}} = {len(SECRET) + 2} && {suite} {SERIAL}"
        env = {"PASSWORD": SECRET, "INPUT_COMMAND": script}
        reports = self.reports(["bash", "-c", script, "bash", f"-p{SECRET}"], env)
        for name, text in reports.items():
            self.assertNotIn(SECRET[:12], text, name)
        replay = self.report().findings[0]["replay"]
        self.assertIn('-p"${PASSWORD}"', self.report().json["runs"][0]["command"])
        replayed = self.call(["bash", "-c", f"{shlex.quote(str(harness.BUILD))}/{replay}"], env=env)
        self.assertIn("uses_the_default ... FAILED", replayed.stdout, str(replayed))
