"""A program that runs for months and then crashes: what its trace keeps, and what the report says.

`make soak-service` runs LongRuns with ten million threads, and with a hundred million writes.
"""
import ctypes.util
import datetime
import os
import shutil
import subprocess
import sys
import time

import harness

SMALL = {"ENVRACE_SIZE": "2"}
THREADS = int(os.environ.get("SOAK_THREADS", "8000"))
WRITES = int(os.environ.get("SOAK_WRITES", "100000"))
SOAKING = "SOAK_THREADS" in os.environ


def writers_in_flight(crash):
    return [write["stack"][0]["function"] for write in crash["writes"] if write["in_flight"]]


class Service(harness.Scenario):
    def setUp(self):
        super().setUp()
        self.service = harness.build("services/busy_service.c")

    def serve(self, ending, threads=0, writes=0, **options):
        return self.record([self.service, str(threads), str(writes), ending], **options)

    def text(self, *arguments, **options):
        return self.call([harness.REPORTER, *arguments], **options).stdout

    def assert_crash(self, report):
        [crash] = report.json["crashes"]
        self.assertEqual((crash["call"]["op"], crash["call"]["party"]), ("getenv", "thread logger"))
        self.assertEqual(writers_in_flight(crash), ["apply_tenant"])
        return crash


class PostMortem(Service):
    def test_opens_with_the_crash_and_the_write_in_flight(self):
        self.serve("crash")
        report = self.report()
        crash = self.assert_crash(report)
        self.assertEqual([(w["variable"], w["culprit"]) for w in crash["writes"]],
                         [("TENANT", True), ("PROXY", False)])
        then = datetime.datetime.strptime(crash["time"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
        self.assertAlmostEqual(then, time.time(), delta=60)
        self.assertEqual(report.summary(), [("memory", "UNSET_SWITCH")])
        self.assertRegex(report.findings[0]["title"], "^setenv in apply_tenant changed")
        self.assertRegex(report.findings[0]["fix"], "^move the setenv in apply_tenant to before")
        self.assertRegex(self.text(), r"(?s)^crash: .*in flight +setenv of TENANT.*earlier +setenv")

    def test_a_kill_accuses_no_write(self):
        self.serve("killed")
        report = self.report()
        [crash] = report.json["crashes"]
        self.assertEqual((writers_in_flight(crash), report.summary()), ([], []))
        self.assertIn("no write ran during that call", crash["reason"])

    def test_suggests_no_command(self):
        self.serve("crash")
        self.assertNotIn("envrace r", self.text())
        self.trace.unlink()
        self.serve("race")
        self.assertIn("envrace run", self.text())

    def test_a_restart_does_not_hide_it(self):
        self.serve("crash", threads=8000, env=SMALL)
        for _ in range(2):
            self.serve("quiet", threads=8000)
        report = self.report()
        self.assertEqual(self.assert_crash(report)["run"], 1)
        self.assert_status(report, harness.RACES)
        self.assertEqual(self.report("--run", "3", self.trace).json["crashes"], [])

    def test_a_new_build_is_not_failed_for_it(self):
        self.serve("crash")
        self.service = harness.build("services/busy_service.c", "release")
        self.serve("quiet")
        report = self.report()
        self.assert_crash(report)
        self.assert_clean(report)

    def test_a_live_process_is_running(self):
        command = [self.service, "0", "0", "wait"]
        with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE,
                              env=harness.environment({harness.PRELOAD: harness.LIBRARY})) as live:
            while live.stdout.readline() not in (b"ready\n", b""):
                continue
            for _ in range(10):
                text = self.text()
                self.assertIn("busy_service is running", text)
                self.assertNotIn("crash", text)
        self.assert_clean(self.report())


class LongRuns(Service):
    def test_the_crash_at_the_end_is_reported(self):
        library = {harness.PRELOAD: os.environ.get("SOAK_LIBRARY", harness.LIBRARY)}
        options = {"timeout": 7200, "env": library} if SOAKING else {"env": SMALL}
        for load in {"threads": THREADS}, {"writes": WRITES}:
            with self.subTest(**load):
                self.trace.unlink(missing_ok=True)
                result = self.serve("crash", **load, **options)
                report = self.report()
                self.assert_crash(report)
                if "SOAK_LIBRARY" not in os.environ:  # out of seqs, no order is known
                    self.assertEqual(report.suspects, [], str(report))
                self.assertEqual(report.json["summary"]["lost_events"], 0)
                self.assertGreater(report.json["summary"]["cycled_events"], 0)
                if result.stdout:
                    early, late = map(int, result.stdout.split())
                    self.assertLess(late, early + 512, "KiB of private memory")

    def test_so_is_a_race_and_its_twin_is_not(self):
        for ending, expected in ("race", [("memory", "UNSET_SWITCH")]), ("quiet", []):
            self.trace.unlink(missing_ok=True)
            self.serve(ending, threads=8000, writes=20000, env=SMALL)
            report = self.report()
            self.assertEqual((report.summary(), report.suspects), (expected, []), str(report))
            self.assertIn("this is a long run", report.blind_spots[0])

    def test_each_site_keeps_an_example_with_its_locks(self):
        self.serve("quiet", threads=8000, writes=100000, env=SMALL)
        variables = self.report("--variables", self.trace).json["variables"]
        [level] = [variable for variable in variables if variable["name"] == "LEVEL"]
        seen = {(access["op"], *access["locks"]) for party in level["parties"]
                for access in party["accesses"]}
        self.assertEqual(seen, {("getenv", "settings_lock"), ("setenv", "settings_lock")})

    def test_a_workers_crash_outlasts_its_history(self):
        self.assert_status(self.serve("prefork", writes=20000, env={"ENVRACE_SIZE": "1"}), 0)
        report = self.report()
        self.assert_crash(report)
        self.assertEqual((report.summary(), report.suspects), ([("memory", "UNSET_SWITCH")], []))
        self.assertNotIn("damaged", report.text)

    def test_processes_come_and_go(self):
        script = 'i=0; while [ $i -lt 4000 ]; do (:); i=$((i+1)); done; "$0" 0 0 crash'
        self.record(["sh", "-c", script, self.service], env={"ENVRACE_SIZE": "1"})
        report = self.report()
        self.assert_crash(report)
        self.assertEqual(report.json["summary"]["lost_events"], 0)


class Dangling(harness.Scenario):
    def trial(self, way, profile="debug"):
        plugin = harness.build("services/dangling.c", flags=("-shared", "-fPIC", "-DPLUGIN"))
        self.trace.unlink(missing_ok=True)
        command = [harness.build("services/dangling.c", profile), way, plugin]
        self.assert_status(self.record(command), 0)
        return self.report()

    def test_names_the_call_that_made_the_pointer(self):
        ways = {"frame": ("ZONE", "use_zone"), "thread": ("ZONE", "configure"),
                "heap": ("ZONE", "lend_from_heap"), "link": ("ZONE", "lend_and_link"),
                "library": ("SENSOR_MODE", "enable"), "list": ("environ", "add_settings")}
        for profile in harness.PROFILES:
            for way, (variable, function) in ways.items():
                with self.subTest(way=way, profile=profile):
                    report = self.trial(way, profile)
                    found = report.findings + (report.suspects if way == "list" else [])
                    self.assertEqual([(f["kind"], f["variable"]) for f in found],
                                     [("dangling", variable)], str(report))
                    self.assertIn(f" in {function} ", found[0]["title"])
                    twin = self.trial(way + "_right", profile)
                    self.assertEqual(twin.findings + twin.suspects, [], str(twin))

    def test_the_buffer_of_an_inlined_function(self):
        if harness.DARWIN:
            harness.skip("this takes DWARF")
        [race] = self.trial("inlined").findings
        self.assertRegex(race["title"], "use_zone_inline .*stack")
        self.assertEqual(self.trial("inlined_right").summary(), [])

    def test_a_list_that_cannot_be_read_harms_nobody(self):
        self.assertEqual(self.trial("bad_lists").summary(), [])

    def test_reruns_leave_it_a_finding(self):
        report = self.envrace_run([harness.build("services/dangling.c"), "frame"])
        self.assertEqual((report.summary(), report.status), ([("dangling", "ZONE")], harness.RACES))


class Forks(harness.Scenario):
    def setUp(self):
        super().setUp()
        if harness.DARWIN:
            harness.skip("Apple's libc may reopen its lock in a child")

    def test_libcs_lock(self):
        program = harness.build("services/forks.c")
        self.record([program, "writes"])
        report = self.report()
        self.assertEqual(report.summary(), [("fork", "environ")], str(report))
        self.assertLessEqual({"tune", "start_worker"}, harness.functions_of(report.findings[0]))
        self.assertEqual(report.findings[0]["child_read"]["op"], "setenv")
        for way in "execs", "locked", "joined":
            with self.subTest(way):
                self.trace.unlink()
                self.record([program, way])
                self.assert_clean(self.report())

    def test_a_rerun_forces_the_order(self):
        command = [harness.build("services/forks.c"), "writes"]
        [race] = self.envrace_run(command).findings
        self.assertEqual((race["kind"], race["verdict"]), ("fork", "confirmed"))
        self.assert_status(self.replay(race["id"], command), harness.RACES)
        self.assert_clean(self.envrace_run([command[0], "locked"]))

    def test_a_rerun_closes_stds_lock(self):
        for test in "reads_after_fork", "reads_in_pre_exec":
            with self.subTest(test):
                report = self.envrace_run([harness.build("services/forks.rs"), "--test-threads=1",
                                           test, "writer"])
                self.assertIn(("fork", "confirmed"),
                              [(race["kind"], race["verdict"]) for race in report.findings])

    def test_a_child_that_hangs_before_any_hook(self):
        self.record([harness.build("services/forks_in_write.rs", test=False)])
        report = self.report()
        self.assertEqual(report.summary(), [("fork", "environ")], str(report))
        self.assertIn("Rust's environment lock", report.json["crashes"][0]["reason"])

    def test_stds_lock(self):
        for profile in harness.PROFILES:
            for test in "reads_after_fork", "reads_in_pre_exec", "reads_before_fork":
                with self.subTest(test=test, profile=profile):
                    self.trace.unlink(missing_ok=True)
                    self.record([harness.build("services/forks.rs", profile), "--test-threads=1",
                                 test, "writer"])
                    expected = [] if test == "reads_before_fork" else [("fork", "environ")]
                    self.assertEqual(self.report().summary(), expected)


class Protection(harness.Scenario):
    ON = {"ENVRACE_PROTECT": "1"}

    def setUp(self):
        super().setUp()
        if harness.DARWIN:
            harness.skip("ENVRACE_PROTECT is for Linux")
        self.churn = harness.build("services/churn.c")

    def test_the_writers_keep_libcs_rules(self):
        self.assert_status(self.call([self.churn, "rules"]), 0)
        self.assert_status(self.record([self.churn, "rules"], env=self.ON), 0)

    def test_readers_survive_and_the_race_is_recorded(self):
        self.assert_status(self.record([self.churn, "20"], env=self.ON), 0)
        report = self.report()
        self.assertIn(("memory", "TZ"), report.summary())
        self.assertIn("without ENVRACE_PROTECT, a crash", report.text)

    def test_it_needs_no_trace_and_memory_stays_flat(self):
        no_trace = {**self.ON, "ENVRACE_TRACE": self.folder / "missing" / "trace.bin"}
        few, many = (self.record([self.churn, rounds], env=no_trace, check=True)
                     for rounds in ("10", "400"))
        self.assertLess(int(many.stdout), int(few.stdout) + 100)


class DebugFiles(Service):
    """The service is stripped, and its debug file is kept apart."""

    def setUp(self):
        super().setUp()
        if harness.DARWIN:
            harness.skip("build ids are ELF's")
        built, self.service = self.service, self.folder / "service"
        notes = self.call(["readelf", "-n", built], check=True).stdout
        self.build_id = notes.split("Build ID: ")[1].split()[0]
        self.debug = self.folder / "debug/.build-id" / self.build_id[:2]
        self.debug.mkdir(parents=True)
        self.debug /= self.build_id[2:] + ".debug"
        self.call(["objcopy", "--only-keep-debug", built, self.debug], check=True)
        self.call(["strip", "-o", self.service, built], check=True)
        self.serve("crash")

    def assert_found_only_with(self, env):
        self.assertNotIn("busy_service.c:", self.text(env={"DEBUGINFOD_URLS": None}))
        self.assert_crash(self.report(env=env))
        self.assertIn("busy_service.c:", self.text(env=env))

    def test_after_an_upgrade(self):
        shutil.copy(harness.build("services/forks.c"), self.service)
        self.assert_found_only_with({"ENVRACE_DEBUG_DIR": self.folder / "debug"})

    def test_by_the_name_of_the_binary(self):
        self.debug.rename(self.folder / f"debug/{self.service.name}.debug")
        self.assertIn("ENVRACE_DEBUG_DIR", self.text(env={"DEBUGINFOD_URLS": None}))
        self.assert_found_only_with({"ENVRACE_DEBUG_DIR": self.folder / "debug"})

    def test_for_a_trace_that_was_packed_without_them(self):
        self.call([harness.ENVRACE, "pack"], check=True)
        self.service.unlink()
        self.assert_found_only_with({"ENVRACE_DEBUG_DIR": self.folder / "debug"})

    def test_through_debuginfod(self):
        if not ctypes.util.find_library("debuginfod"):
            harness.skip("libdebuginfod is missing; `make deps` installs what the tests need")
        served = self.folder / "server/buildid" / self.build_id
        served.mkdir(parents=True)
        self.debug.rename(served / "debuginfo")
        self.assert_found_only_with({"DEBUGINFOD_URLS": (self.folder / "server").as_uri(),
                                     "DEBUGINFOD_CACHE_PATH": self.folder / "cache"})


class Callers(harness.Scenario):
    def reads_of(self, name):
        variables = self.report("--variables", "--verbose", self.trace).json["variables"]
        return [access for variable in variables if variable["name"] == name
                for party in variable["parties"] for access in party["accesses"]]

    def test_go_behind_a_read_in_libc(self):
        harness.require("go")
        self.call(["go", "build", "-o", "zone", harness.SUBJECTS / "services/zone.go"], check=True,
                  env={"CGO_ENABLED": "1"})
        self.record([self.folder / "zone"], check=True)
        self.assertIn("main.logLine", [frame["function"] for read in self.reads_of("TZ")
                                       for frame in read["stack"]])

    def test_nodes_api(self):
        harness.require("node")
        self.record(["node", "-e", "require('os').homedir()"], check=True)
        self.assertIn("os.homedir", [read["through"] for read in self.reads_of("HOME")])

    def test_a_native_thread_is_not_told_to_take_a_python_lock(self):
        self.record([sys.executable, harness.SUBJECTS / "services/native_reader.py"], check=True)
        report = self.report()
        [race] = report.findings + report.suspects
        self.assertRegex(race["fix"], "^move the setenv in .*a native thread cannot take")
        self.assertNotIn("threading.Lock", race["fix"])


class FailedExec(harness.Scenario):
    def command(self, test):
        return [harness.build("services/failed_exec.rs"), "--test-threads=1", test, "reader"]

    def test_the_swap_is_a_write_of_what_differs(self):
        report = self.envrace_run(self.command("clears_for_exec"))
        self.assertEqual(report.summary(), [("value", "PATH")], str(report))
        self.assertEqual(report.findings[0]["evidence"], "confirmed")
        twin = self.envrace_run(self.command("adds_for_exec"))
        self.assertEqual((twin.findings, twin.suspects), ([], []), str(twin))
