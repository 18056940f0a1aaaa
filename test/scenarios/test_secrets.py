"""No value reaches a trace or a report, and masking leaves both useful."""
import html
import re
import shlex
import shutil

import harness
import other_harnesses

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
        self.assertIn("secrets.rs:8", report.findings[0]["failure"])
        self.assertEqual(self.files_with_a_secret(), set())
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])


class Reported(harness.Scenario):
    def reports(self, command, env):
        """Each format of one run, with the trace as one more."""
        options = [word for name in FORMATS for word in ("--format", name, "--output", name)]
        result = self.call([harness.ENVRACE, "run", "--verbose", *options, "--", *command], env=env)
        self.assert_status(result, harness.RACES)
        return {name: (self.folder / name).read_bytes().decode("latin-1")
                for name in (*FORMATS, "trace.bin")}


class Quoted(Reported):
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
                ("VAULT_inherited", "not quoted, as DEPLOY_KEY was read"),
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


class Names(Reported):
    """The host names its threads, parties, variables, locks and programs as it likes."""

    def named_after(self, value):
        return self.reports([harness.build("harm/secret_in_names.c")], {"TOKEN": value})

    def test_a_credential_is_masked_in_every_name(self):
        reports = self.named_after(SECRET)
        for name, text in reports.items():
            self.assertNotIn(SECRET[:10], text, name)
        for kind in ("t", "party", "VARIABLE", "lock", "program"):
            self.assertIn(f"{kind}-*TOKEN*", reports["trace.bin"])
        self.assertEqual([(race["variable"], race["evidence"]) for race in self.report().findings],
                         [("MODE", "confirmed")])

    def test_a_plain_word_stays(self):
        self.assertIn("party-postgres", self.named_after("postgres")["json"])

    def test_a_builds_random_folder_stays(self):
        build = self.folder / "9f86d081884c7d65"
        build.mkdir()
        program = shutil.copy(harness.build("harm/secret_in_names.c"), build)
        reports = self.reports([program], {"TOKEN": SECRET, "BUILD": build.name})
        self.assertIn("secret_in_names.c:", reports["text"])


class Withheld(Reported):
    """Whatever has read an inherited secret can spell it in any way, so it is not quoted."""

    def failures(self, command, env, absent=("the message is",)):
        """The failure of each test, where no format and no trace holds any of ABSENT."""
        self.trace.unlink(missing_ok=True)
        for name, text in self.reports(command, {**harness.only_essentials(), **env}).items():
            self.assertEqual([piece for piece in absent if piece in text], [], name)
        return {failure["test"]: failure["failure"] for race in self.report().findings
                for failure in race["failures"]}

    def routes(self, module, env, **options):
        return self.failures([harness.build("harm/secret_routes.rs"), SERIAL, f"{module}::"], env,
                             **options)

    def assert_withheld(self, failure, source, code, why):
        """FAILURE has only the line of SOURCE that holds CODE, and WHY it has no more."""
        path = harness.SUBJECTS / "harm" / source
        [line] = [number for number, text in enumerate(path.read_text().splitlines(), 1)
                  if code in text]
        self.assertEqual(failure, f"failed at {path}:{line}\nnot quoted, as {why} read and may be "
                                  "secret; `envrace replay` shows the message")

    def test_padded_hex_and_a_decoded_password(self):
        command = [harness.build("harm/secret_in_message.rs"), SERIAL]
        # A mask in envrace's own sentence would give away that the last is "secret".
        env = {"TOKEN": "made_up_Zq81LmNoPq77Rs", "PASSWORD": "secret",
               "REDIS_URL": "redis://app:Xy7%40pQ9%23zz%21k@cache/0"}
        failures = self.failures(command, env, absent=("6d, 61", "pQ9", "password: "))
        self.assert_withheld(failures["key_bytes"], "secret_in_message.rs", "02x", "TOKEN was")
        self.assert_withheld(failures["url_password"], "secret_in_message.rs", "{password:?}",
                             "REDIS_URL was")
        replayed = self.replay(self.report().findings[0]["id"], command, env=env)
        self.assertRegex(replayed.stdout, "6d, 61, 64|Xy7@pQ9#zz!k")

    def test_every_route_from_the_read_to_the_message(self):
        failures = self.routes("leaks", {"DEPLOY": "plainword", "DOOR": "7391"},
                               absent=("the message is", "drownialp", "rs:7391"))
        self.assertEqual(len(failures), 6, failures)
        for test, failure in failures.items():
            with self.subTest(test):
                self.assertRegex(failure, "^(failed at .*secret_routes.rs:[0-9]{2}\n)?not quoted")
        self.assert_withheld(failures["leaks::cached::reads"], "secret_routes.rs", "race!(cached",
                             "DEPLOY was")

    def test_reads_that_cannot_be_seen_count_for_what_looks_like_a_credential(self):
        failures = self.routes("unseen", {"DEPLOY": SECRET})
        for name in ("walk", "shell"):
            self.assert_withheld(failures[f"unseen::{name}::reads"], "secret_routes.rs",
                                 f"race!({name}", "DEPLOY could have been")
        failures = self.routes("unseen", {"DEPLOY": "staging"}, absent=())
        self.assertEqual(["gnigats" in failure for failure in failures.values()], [True, True])

    def test_an_ordinary_shell_costs_no_quote(self):
        uuid = "3f1c2a9e-77b1-4c0e-9a51-0d2e6b7c81fa"
        env = {"DEPLOY": "staging", "WT_SESSION": uuid, "STARSHIP_SESSION_KEY": "2816430957120348",
               "GITHUB_ENV": f"/home/runner/work/_temp/set_env_{uuid}"}
        failures = self.routes("unseen", env, absent=())
        self.assertEqual(["gnigats" in failure for failure in failures.values()], [True, True])

    def test_a_credential_that_no_call_has_read(self):
        def failure(test, env, *flags, **options):
            program = harness.build("harm/secret_without_call.rs", flags=flags)
            [text] = self.failures([program, SERIAL, test, "writes"], env, **options).values()
            return text

        withheld = "not quoted, as DEPLOY could have been read"
        self.assertIn(withheld, failure("compiled_in", {"DEPLOY": "made_up_Zq81LmNoPq77Rs"}))
        self.assertIn("the message is sR77", failure("compiled_in", {"DEPLOY": SECRET}, absent=()))

        (self.folder / "password").write_text("Xy7@pQ9#zz!k")
        url = "redis://app:Xy7%40pQ9%23zz%21k@cache/0"
        self.assertIn(withheld, failure("from_file", {"DEPLOY": url}))
        self.assertIn("the message is Xy7", failure("from_file", {"DEPLOY": SECRET}, absent=()))

        if not harness.DARWIN:
            self.assertIn(withheld, failure("from_proc", {"DEPLOY": SECRET}, "--cfg=procfs"))
            self.assertIn("the message is gnigats",
                          failure("from_proc", {"DEPLOY": "staging"}, "--cfg=procfs", absent=()))

    def test_settings_and_unread_secrets_cost_no_quote(self):
        env = {"TOKEN": SECRET, "DOOR": "7391", "TERM": "xterm-256color", "RUST_LOG": "app=debug",
               "RUST_BACKTRACE": "full", "CARGO_PKG_NAME": "widget", "DATA": self.folder,
               "CI": "true"}
        failures = self.routes("harmless", env, absent=(SECRET,))
        self.assertEqual(["the message is" in failure for failure in failures.values()],
                         [True, True], failures)
        failures = self.routes("harmless::settings", {**env, "TERM": "ssh://me:pw@host"})
        self.assertIn("as TERM was read", failures["harmless::settings::reads"])

    def test_another_victims_secret_costs_no_quote(self):
        failures = self.routes("beside", {"DEPLOY": SECRET}, absent=(SECRET[::-1],))
        self.assertIn("the message is harmless", failures["beside::innocent"])
        self.assertIn("not quoted", failures["beside::both::reads"])

    def test_the_message_is_quoted_when_values_are_asked_for(self):
        failures = self.routes("leaks::copied", {"DEPLOY": SECRET, "ENVRACE_VALUES": "1"},
                               absent=())
        self.assertIn(f"the message is {SECRET[::-1]}", failures["leaks::copied::reads"])

    def test_a_plain_program(self):
        failures = self.failures([harness.build("harm/secret_in_program.c")], {"DEPLOY": SECRET})
        quote, ending = failures[None].rsplit("\n", 1)
        self.assert_withheld(quote, "secret_in_program.c", "assert(", "DEPLOY was")
        self.assertEqual(ending, "killed by signal 6")

    def test_googletest_and_pytest(self):
        if harness.DARWIN:
            harness.skip("these harnesses are followed on Linux only")
        script = harness.SUBJECTS / "harm/secret_in_pytest.py"
        for command, source, code, why in (
                (other_harnesses.gtest("*", source="harm/secret_in_gtest.cc"),
                 "secret_in_gtest.cc", "EXPECT_EQ", "DEPLOY was"),
                (other_harnesses.pytest(script, f"--rootdir={script.parent}"),
                 script.name, "raise", "DEPLOY was")):
            [failure] = self.failures(command, {"DEPLOY": SECRET}).values()
            self.assert_withheld(failure, source, code, why)
            [failure] = self.failures(command, {"DEPLOY": "off"}, absent=()).values()
            self.assertIn("the message is ffo", failure)
