"""No rerun costs a file, damage is a finding, and suites that need the outside get verdicts."""
import re
import shlex
import shutil
import socket
import socketserver

import harness
import journal
from harness import CLEAN, ENVRACE, RACES, REPORTER
from other_harnesses import gtest, python_with_pytest
from ways import Way, WithFiles, damage_in, in_each_way

IN_TURN = "--test-threads=1"


def suite(name):
    return [harness.build(f"harm/{name}.rs"), IN_TURN]


@in_each_way(ordinary_user=True)
class Damage(WithFiles):
    def test_a_forced_order_that_deletes_src(self):
        command = suite("forced_order_deletes_src")
        report = self.harmless(self.envrace_run, command, env={"TMPDIR": self.programs})
        self.assertEqual((report.summary(), report.status), ([("value", "<cwd>")], RACES))
        self.assertIn({"src": True}, damage_in(report).values(), str(report))
        self.assertIn("damage  this race would delete src\n", self.call([REPORTER]).stdout)

        replay = self.harmless(self.replay, report.findings[0]["id"], command,
                               env={"TMPDIR": self.programs})
        self.assertNotEqual(replay.status, CLEAN, str(replay))
        self.assertIn("this run would delete src\n", replay.stderr)

    def test_a_forced_failure_leaves_no_folder(self):
        program = shutil.copy(harness.build("harm/dirty_after_failure.rs"), self.folder)
        report = self.harmless(self.envrace_run, [program, IN_TURN])
        self.assertEqual(damage_in(report), {"exports_defaults": {}}, str(report))
        replay = self.harmless(self.replay, report.findings[0]["id"], [program, IN_TURN])
        self.assert_status(replay, 101)

    def test_only_the_test_that_does_it_is_blamed(self):
        removes = {"~/.myapp": True}
        for deed, damage in {"remove": removes, "thread": removes, "child": removes,
                             "move": removes, "empty": {"dev.db": False}}.items():
            with self.subTest(deed):
                report = self.harmless(self.envrace_run, suite("damages"), env={"DEED": deed})
                self.assertEqual(damage_in(report), {"cleans_up": damage}, str(report))
                self.assertEqual(report.findings[0]["failure"], "")

    def test_what_plain_runs_change_too_is_no_damage(self):
        for deed, left in ("create", "rows"), ("rotate", "rows"), ("rewrite", "rows."):
            with self.subTest(deed):
                report = self.envrace_run(suite("damages"), "--fail-on=failing", env={"DEED": deed})
                self.assertEqual(([race["latent"] for race in report.findings], report.status),
                                 ([True], CLEAN), str(report))
                self.assertEqual((self.folder / "dev.db").read_text(), left)
        self.assertEqual(len(list(self.folder.glob("logs/*"))), 2)
        self.assertFalse((self.folder / "new").exists())
        before = self.files()
        replay = self.replay(report.findings[0]["id"], suite("damages"), env={"DEED": "rewrite"})
        self.assertIn("the race is still there, but the command passed", replay.stderr)
        self.assertEqual(self.files(), before)

    def test_what_is_put_back_is_no_damage(self):
        report = self.harmless(self.envrace_run, suite("damages"), env={"DEED": "put back"})
        self.assertEqual([race["latent"] for race in report.findings], [True], str(report))

    def test_removing_an_old_file_that_plain_runs_only_write_to_is_damage(self):
        report = self.envrace_run(suite("damages"), env={"DEED": "add or remove"})
        self.assertEqual(damage_in(report), {"cleans_up": {"dev.db": True}}, str(report))
        self.assertEqual((self.folder / "dev.db").read_text(), "rows")

    def test_why_and_replay_name_the_file(self):
        env = {"DEED": "remove"}
        why = self.harmless(self.call, [ENVRACE, "why", "cleans_up", "--", *suite("damages")],
                            env=env)
        self.assertIn("it would delete ~/.myapp\n", why.stdout)
        race = re.search(r"race (\w+):", why.stdout)[1]
        self.envrace_run(suite("damages"), env=env)
        self.assert_status(self.harmless(self.replay, race, suite("damages"), env=env), RACES)

    def test_a_replay_with_no_verdict_is_harmless_too(self):
        env = {"DEED": "remove"}
        report = self.envrace_run(suite("damages"), "--no-confirm", env=env)
        replay = self.harmless(self.replay, report.findings[0]["id"], suite("damages"), env=env)
        self.assertIn("this run would delete ~/.myapp\n", replay.stderr)

    def test_damage_is_named_though_another_order_fails_the_test_first(self):
        report = self.harmless(self.envrace_run, suite("fails_or_damages"),
                               env={"TMPDIR": self.programs})
        self.assertEqual(damage_in(report).get("cleans_up"), {"~/.myapp": True}, str(report))

    def test_a_lock_on_a_file_that_was_there_before_keeps_its_name(self):
        command = [harness.build("twins/clean_helper_under_file_lock.rs"), IN_TURN]
        report = self.envrace_run(command, "--variables")
        self.assertEqual([variable["guards"] for variable in report.json["variables"]],
                         [["the file lock on env.lock"]], str(report))

    def test_doctor_says_which_way_is_in_use(self):
        way = "namespaces: " if self.with_namespaces else "no namespaces "
        self.assertRegex(self.call([ENVRACE, "doctor"], env={"PATH": "/nowhere"}).stdout,
                         f"(?m)^ok +sandbox +{way}")


@in_each_way()
class OtherHarnesses(WithFiles):
    def assert_deletes_database(self, command, test, **options):
        report = self.harmless(self.envrace_run, command, **options)
        self.assertEqual(damage_in(report), {test: {"dev.db": True}}, str(report))
        race = next(race for race in report.findings if race["fails"])
        replay = self.harmless(self.replay, race["id"], command, **options)
        self.assert_status(replay, RACES)

    def test_plain_threads(self):
        self.assert_deletes_database([harness.build("harm/damages_in_threads.c")], None)

    def test_googletest(self):
        self.assert_deletes_database(gtest("*", source="harm/damages_in_gtest.cc"),
                                     "Files.CleansUp")

    def test_pytest_which_also_removes_its_old_folders(self):
        shutil.copy(harness.SUBJECTS / "harm/damages_in_pytest.py", self.folder / "test_files.py")
        command = [python_with_pytest(), "-B", "-m", "pytest", "-p", "no:cacheprovider"]
        env = {"TMPDIR": self.programs}
        for _ in range(2):
            self.call(command, env=env, check=True)
        self.assert_deletes_database(command, "test_files.py::test_cleans_up", env=env)


class Answer(socketserver.StreamRequestHandler):
    """Repeats the question, or gives the content of the file that it names."""

    def handle(self):
        question = self.rfile.readline().strip()
        self.server.calls += 1
        path = self.server.folder / question.decode()
        self.wfile.write(path.read_bytes() if path.is_file() else question)


class WithServers:
    def serve(self, kind, address):
        self.server = kind(address, Answer)
        self.server.folder, self.server.calls = self.folder, 0
        journal.serve(self, self.server)
        return self.server.server_address

    def port(self):
        return "%s:%d" % self.serve(socketserver.TCPServer, ("127.0.0.1", 0))

    def assert_verdicts(self, need, place="", run=None):
        """The race fails the test, also in a replay, and its harmless twin is latent."""
        run = run or self.call
        for fatal in "slow", "fast":
            env = {"NEED": need, "PLACE": place, "FATAL": fatal}
            path = self.folder / "report.json"
            report = harness.Report(run([ENVRACE, "run", "--format=json", "--output", path, "--",
                                         *suite("needs_outside")], env=env), path)
            self.assertEqual({(race["fails"], race["latent"]) for race in report.findings},
                             {(fatal == "fast", fatal == "slow")}, str(report))
        replay = run([ENVRACE, "replay", report.findings[0]["id"]], env=env)
        self.assertIn("assertion `left != right` failed", replay.output)


@in_each_way(ordinary_user=True)
class Needs(WithServers):
    def test_a_database_on_localhost(self):
        self.assert_verdicts("port", self.port())

    def test_a_database_without_which_the_test_skips_itself(self):
        self.assert_verdicts("port or skip", self.port())

    def test_a_unix_socket(self):
        self.assert_verdicts("socket", self.serve(socketserver.UnixStreamServer,
                                                  str(self.home / "socket")))

    def test_a_file_that_a_server_must_see(self):
        self.assert_verdicts("shared file", self.port())

    def test_a_terminal(self):
        harness.require("script")

        def at_terminal(command, env):
            line = shlex.join(str(self.reachable(word)) for word in command)
            return self.call(["script", "-qec", line, "/dev/null"],
                             env={**env, "TERM": "xterm", "SHELL": "/bin/sh"})

        self.assert_verdicts("terminal", run=at_terminal)
        self.assert_verdicts("no terminal")

    def test_a_test_that_fails_in_every_rerun_leaves_its_race_unproven(self):
        report = self.envrace_run(suite("needs_outside"),
                                  env={"NEED": "first run", "FATAL": "fast"})
        (race,) = report.findings
        self.assertEqual((race["fails"], race["latent"]), (False, False), str(report))
        self.assertIn("reads_mode fails when it is run again with nothing forced", report.text)


class BehindWalls(WithServers, Way):
    def test_namespaces_of_its_own(self):
        self.assert_verdicts("namespaces")

    def test_a_forced_order_does_not_reach_a_database_that_its_test_never_needed(self):
        env = {"NEED": "port if raced", "PLACE": self.port(), "FATAL": "slow"}
        report = self.envrace_run(suite("needs_outside"), env=env)
        (race,) = report.findings
        self.assertEqual((race["fails"], race["latent"], self.server.calls), (False, False, 0))
        self.assertIn(f"reads_mode connects to port {env['PLACE'].split(':')[1]} ", report.text)

    def test_a_port_with_no_server_is_no_excuse(self):
        with socket.socket() as unserved:
            unserved.bind(("127.0.0.1", 0))
            env = {"NEED": "port if raced", "PLACE": "%s:%d" % unserved.getsockname(),
                   "FATAL": "slow"}
            self.assertEqual(damage_in(self.envrace_run(suite("needs_outside"), env=env)),
                             {"reads_mode": {}})


class BehindWallsAsUser(BehindWalls):
    as_ordinary_user = True


class WithNoSandbox(WithFiles, Way):
    def test_nothing_is_run_again_and_the_report_says_why(self):
        refusal = [harness.build("harm/refuse.c"), "both", ENVRACE]
        result = self.harmless(self.call, [*refusal, "run", *suite("damages")],
                               env={"DEED": "remove"})
        self.assert_status(result, RACES)
        self.assertIn("no rerun can be kept from changing files here", result.stdout)
        race = re.search(r"race (\w+):", result.stdout)[1]
        replay = self.harmless(self.call, [*refusal, "replay", race], env={"DEED": "remove"})
        self.assert_status(replay, harness.TROUBLE)
