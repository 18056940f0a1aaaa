"""Faults cost at most the recording, and say so."""
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import time

import harness
from recording import Recording

RACE = [("value", "SHARED")]
SMALL = {"ENVRACE_SIZE": "1"}


def racer(*arguments):
    return [harness.build("faults/racer.c"), *(arguments or ["SHARED"])]


def linux_only():
    if harness.DARWIN:
        harness.skip("this fault is staged with Linux's means")


class Refusals(harness.Scenario):
    def assert_runs_on(self, cause, *, wrapper=(), **options):
        """A tree of several processes runs to its end, with one line of warning among them."""
        script = f'{harness.PRELOAD}="$0" sh -c \'"$@"; "$@"; exit 5\' sh "$@"'
        result = self.call([*wrapper, "sh", "-c", script, harness.LIBRARY, *racer()], **options)
        self.assertEqual((result.status, result.stdout), (5, "done\ndone\n"), str(result))
        self.assertRegex(result.stderr, rf"\Aenvrace: [^\n]*{cause}[^\n]*\n\Z")
        self.assertEqual(list(self.folder.glob(".envrace-*")), [])

    def on_disk_of(self, size):
        """A wrapper under which the folder `small` is a file system of SIZE."""
        linux_only()
        harness.require("unshare")
        mount = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                 f'mount -t tmpfs -o size={size} none "$0" && "$@"', self.folder / "small"]
        (self.folder / "small").mkdir(exist_ok=True)
        if self.call([*mount, "true"]).status != 0:
            harness.skip("a private tmpfs cannot be mounted here")
        return mount

    def test_a_reruns_trace_is_reserved_only_where_the_disk_could_fill(self):
        command = [harness.ENVRACE, "run", "--jobs=2", "--",
                   harness.build("faults/tells_of_holes.rs"), "--test-threads=1"]
        for size, how in ("200m", "reserved"), ("4g", "sparse"):
            result = self.call([*self.on_disk_of(size), *command],
                               env={"TMPDIR": str(self.folder / "small")})
            self.assertIn(f"my trace is {how}", result.output)

    def test_a_full_disk(self):
        mount = self.on_disk_of("256k")
        self.assert_runs_on("disk is full", wrapper=mount, env={"ENVRACE_TRACE": "small/trace.bin"})

        # A copy with holes would fail only when a page is touched, with SIGBUS.
        self.record(racer(), check=True)
        copy = [*mount, "sh", "-c", 'cp --sparse=always trace.bin small && "$@"', "sh"]
        self.assert_runs_on("disk is full", wrapper=copy, env={"ENVRACE_TRACE": "small/trace.bin"})

    def test_an_unwritable_folder(self):
        wrapper = []
        if os.geteuid() == 0:
            harness.require("setpriv")
            wrapper = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        (self.folder / "closed").mkdir(0o500)
        self.assert_runs_on("permission denied", wrapper=wrapper,
                            env={"ENVRACE_TRACE": "closed/trace.bin"})

    def test_a_missing_folder(self):
        self.assert_runs_on("no such", env={"ENVRACE_TRACE": "missing/trace.bin"})

    def test_a_file_size_limit(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000))
        self.assert_runs_on("file size limit", preexec_fn=limit)
        self.assertFalse(self.trace.exists())
        result = self.call([harness.ENVRACE, "run", "--", *racer()], preexec_fn=limit)
        self.assert_status(result, harness.TROUBLE)
        self.assertIn("file size limit", result.stderr)

    def test_a_bad_size(self):
        for size in ("many", "-1", "5000", "99999999999999999999999"):
            with self.subTest(size):
                self.assert_runs_on("ENVRACE_SIZE", env={"ENVRACE_SIZE": size})

    def test_a_file_that_is_no_usable_trace_is_left_alone(self):
        self.record(racer(), env=SMALL, check=True)
        good = self.trace.read_bytes()
        for cause, content in (("empty", b""), ("not a trace", b"notes\n" * 400000),
                               ("cut", good[:100000]),
                               ("version", good[:8] + b"\x63" + good[9:])):
            with self.subTest(cause):
                self.trace.write_bytes(content)
                self.assert_runs_on(cause)
                result = self.call([harness.ENVRACE, "run", "--", *racer()])
                self.assert_status(result, harness.TROUBLE)
                self.assertIn(cause.split()[-1], result.stderr)
                self.assertTrue(self.trace.read_bytes() == content)

    def test_a_symbolic_link_is_not_followed(self):
        target = self.folder / "target"
        self.trace.symlink_to(target)
        self.assert_runs_on("symbolic link")
        self.assertFalse(target.exists())

        self.record(racer(), env={"ENVRACE_TRACE": target, **SMALL}, check=True)
        before = target.read_bytes()
        self.assert_runs_on("symbolic link")
        self.assert_status(self.call([harness.ENVRACE, "run", "--", *racer()]), harness.TROUBLE)
        self.assertTrue(target.read_bytes() == before)

    def test_a_pipe_or_a_folder(self):
        os.mkfifo(self.trace)
        self.assert_runs_on("not a regular file")
        self.assert_runs_on("folder", env={"ENVRACE_TRACE": self.folder})

    def test_the_trace_is_private_whatever_the_umask(self):
        for mask in (0, 0o777):
            self.record(racer(), umask=mask, check=True)
            self.assertEqual(self.trace.stat().st_mode & 0o777, 0o600)
            self.trace.unlink()


class Sharing(harness.Scenario):
    def test_runs_that_start_at_once_stay_apart(self):
        names = [f"RUN_{number}" for number in range(8)]
        commands = [racer(name) for name in names]
        gate, opener = os.pipe()
        processes = [subprocess.Popen(
            ["sh", "-c", f'read gate; {harness.PRELOAD}="$0" exec "$@"', harness.LIBRARY, *command],
            cwd=self.folder, env=harness.environment(), stdin=gate, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT) for command in commands]
        os.close(gate)
        os.close(opener)
        for process in processes:
            self.assertEqual(process.communicate()[0], b"done\n")
        found = [self.report("--run", str(run + 1), self.trace).summary() for run in range(8)]
        self.assertEqual(sorted(found), [[("value", name)] for name in names])
        self.assertEqual(list(self.folder.glob(".envrace-*")), [])

    def test_hundreds_of_later_commands_leave_the_run(self):
        self.record(racer(), env=SMALL, check=True)
        loop = f'for i in $(seq 300); do {harness.PRELOAD}="$0" ls; done'
        self.assertEqual(self.call(["sh", "-c", loop, harness.LIBRARY], check=True).stderr, "")
        report = self.report()
        self.assertEqual((report.summary(), report.complete), (RACE, True), str(report))


class Floods(harness.Scenario):
    def test_races_on_both_sides_of_two_million_reads(self):
        self.record(racer("SHARED", "racy", "2000000"), check=True)
        report = self.report()
        self.assertEqual(report.summary(), [("value", "SHARED_AFTER"), ("value", "SHARED_BEFORE")],
                         str(report))
        self.assertGreater(Recording(self.trace).counts["cycled"], 1000000)

    def test_a_flood_alone_is_no_finding_and_no_loss(self):
        self.record(racer("SHARED", "locked", "100000"), env=SMALL, check=True)
        self.assert_clean(self.report())


class Kills(harness.Scenario):
    def start_writer(self, limit, env=None):
        command = [harness.build("faults/endless_writes.c"), "count", str(limit)]
        process = subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE,
            env=harness.environment({harness.PRELOAD: harness.LIBRARY, **(env or {})}),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))
        with process.stdout:
            self.assertEqual(process.stdout.readline(), b"ready\n")
        return process

    def test_every_committed_record_survives(self):
        chance = random.Random(int(os.environ.get("SEED", 1)))
        for kill in range(int(os.environ.get("KILLS", 20))):
            number = chance.choice((signal.SIGKILL, signal.SIGSEGV))
            process = self.start_writer(3000, {"ENVRACE_SIZE": "4"})
            time.sleep(chance.uniform(0, 0.015))  # the random moment
            process.send_signal(number)
            self.assertEqual(process.wait(), -number)

            returned, = struct.unpack("I", (self.folder / "count").read_bytes())
            recording = Recording(self.trace)
            written = recording.names("setenv")
            self.assertEqual(written - {f"WRITE_{returned}"},
                             {f"WRITE_{index}" for index in range(returned)})
            counts = recording.counts
            self.assertEqual((counts["run"], counts["damaged"], counts["lost"]), (kill + 1, 0, 0))
            if kill % 10 == 0:
                report = self.report()
                self.assertEqual(report.summary(), [], str(report))

    def test_a_crash_inside_getenv_names_the_other_threads_write(self):
        subject = harness.build("faults/crash_in_getenv.c")
        self.assert_status(self.record([subject, "crash"]), -signal.SIGSEGV)
        report = self.report()
        self.assertEqual(report.summary(), [("dangling", "SHORT_LIVED"), ("memory", "UNRELATED")],
                         str(report))
        (accesses,) = (race["accesses"] for race in report.findings if race["kind"] == "memory")
        self.assertEqual({(a["op"], a["variable"], a.get("crashed", False)) for a in accesses},
                         {("getenv", "UNRELATED", True), ("putenv", "SHORT_LIVED", False)})

        self.record([subject, "survive"], check=True)
        self.assertNotRegex(self.report().text, r'"crashed": ?true')


class BlindSpots(harness.Scenario):
    def launch(self, mode, command):
        linux_only()
        result = self.record([harness.build("faults/launcher.c"), mode, *command])
        if result.status == 77:
            harness.skip("this kernel lacks PR_SET_MDWE")
        self.assert_status(result, 0)
        return self.report()

    def assert_blind(self, report, *patterns):
        for pattern in patterns:
            self.assertRegex("\n".join(report.blind_spots), pattern, str(report))

    def test_a_traced_child_is_no_blind_spot(self):
        report = self.launch("plain", racer("SHARED", "locked"))
        self.assertEqual((report.blind_spots, report.status), ([], harness.CLEAN), str(report))

    def test_a_static_binary(self):
        linux_only()
        static = harness.build("faults/racer.c", flags=("-static",))
        self.assert_blind(self.launch("plain", [static, "SHARED"]), r"racer.*static", "dynamic")

    def test_a_child_without_the_library(self):
        report = self.launch("empty-environment", racer())
        self.assert_blind(report, r"racer.*without the library.*preload")

    def test_a_refused_libc_hook(self):
        report = self.launch("no-code-changes", racer())
        self.assert_blind(report, r"libc")
        self.assertEqual(report.summary(), RACE, str(report))

    def test_lost_events_are_never_called_clean(self):
        linux_only()
        self.record([harness.build("hosts/crowds.c"), "threads", "8000"],
                    env={"HOST_VALUE": "here", **SMALL}, check=True)
        report = self.report()
        self.assertEqual((report.status, report.complete), (harness.INCOMPLETE, False), str(report))
        self.assert_blind(report, r"long run.*only examples")


class BadTraces(harness.Scenario):
    def recorded(self, mode):
        self.record(racer("SHARED", mode), env=SMALL, check=True)
        return self.trace.read_bytes()

    def test_unreadable_files_get_their_cause(self):
        good = self.recorded("racy")
        for cause, content in (("empty", b""), ("not an envrace trace", b"\x7fELF" * 5000),
                               ("cut", good[:2000]), ("gunzip", b"\x1f\x8b\x08" + good),
                               ("newer", good[:8] + b"\x63" + good[9:]),
                               ("damaged", good[:12] + b"\xff" + good[13:])):
            with self.subTest(cause):
                self.trace.write_bytes(content)
                result = self.call([harness.REPORTER, self.trace])
                self.assertEqual((result.status, result.stdout), (harness.TROUBLE, ""))
                self.assertRegex(result.stderr, rf"trace\.bin.*{cause}")

    def test_a_cut_trace_gives_what_it_holds(self):
        good = self.recorded("racy")
        self.trace.write_bytes(good[:good.rindex(b"SHARED\0") + 40])
        report = self.report()
        self.assertEqual((report.summary(), report.complete), (RACE, False), str(report))
        self.assertRegex("\n".join(report.blind_spots), "cut")

    def test_an_altered_trace_is_never_called_clean(self):
        good = self.recorded("locked")
        self.assert_clean(self.report())
        self.trace.write_bytes(good.replace(b"SHARED\0", b"SHARES\0"))
        report = self.report()
        self.assertEqual(report.status, harness.INCOMPLETE, str(report))
        self.assertRegex("\n".join(report.blind_spots), "damaged")


class OddText(harness.Scenario):
    def test_a_name_of_every_possible_byte(self):
        name = b"A" + bytes(byte for byte in range(1, 256) if byte != ord("=")) + b"Z"
        for locale in ("C", "C.UTF-8", "en_US.ISO-8859-1"):
            with self.subTest(locale):
                env = {"LC_ALL": locale}
                self.record(racer(name), env=env, check=True)
                (kind, variable), = self.report(env=env).summary()
                self.assertEqual((kind, variable[0], variable[-1]), ("value", "A", "Z"))
                text = self.call([harness.REPORTER, self.trace], env=env).stdout
                self.assertIn("\\x1b", text)
                self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f\ufffd]")

    def test_a_name_past_the_limit_is_cut(self):
        self.record(racer("N" * 100000), check=True)
        (kind, variable), = self.report().summary()
        self.assertEqual((kind, variable.count("N")), ("value", 1023))

    def test_odd_folders_for_library_program_and_trace(self):
        for name in (b"with spaces", b"caf\xe9 \n'$x"):
            with self.subTest(name):
                if harness.DARWIN and b"\xe9" in name:
                    name = name.replace(b"\xe9", b"e")
                folder = self.folder / os.fsdecode(name)
                folder.mkdir()
                shutil.copy(harness.LIBRARY, folder)
                program = shutil.copy(racer()[0], folder / "the racer")
                self.call(["sh", "-c", '(cd / && "$0" SHARED); true', program], cwd=folder,
                          env={harness.PRELOAD: f"./{harness.LIBRARY.name}"}, check=True)
                report = self.report(folder / "trace.bin")
                self.assertEqual(report.summary(), RACE, str(report))
                self.assertIn("writer", harness.functions_of(report.findings[0]))
