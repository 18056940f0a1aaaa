"""What scenario tests share: building subjects, running the tools, reading reports.

A test derives from Scenario, which gives it an empty folder to work in:

    class Example(harness.Scenario):
        def test_finds_the_race(self):
            self.record([harness.build("cases/race_mktime.c")])
            self.assertEqual(self.report().summary(), [("memory", "TZ")])
"""
import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUBJECTS = ROOT / "test" / "subjects"
BUILD = Path(os.environ.get("ENVRACE_BUILD", ROOT / "build")).resolve()
CACHE = Path(os.environ.get("ENVRACE_TEST_CACHE", BUILD / "subjects"))

DARWIN = sys.platform == "darwin"
PRELOAD = "DYLD_INSERT_LIBRARIES" if DARWIN else "LD_PRELOAD"
LIBRARY = BUILD / ("libenvrace.dylib" if DARWIN else "libenvrace.so")
ENVRACE = BUILD / "envrace"
REPORTER = BUILD / "envrace-report"

CLEAN, TROUBLE, INCOMPLETE, RACES = 0, 2, 3, 66
PROFILES = ("debug", "release")
TIME_LIMIT = 120  # seconds; it only turns a hang into a failure

COMPILERS = {".c": "cc", ".cc": "c++", ".cpp": "c++", ".rs": "rustc"}
UNINHERITED = (PRELOAD, "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "NO_COLOR", "RUST_TEST_THREADS",
               "RUST_BACKTRACE", "GITHUB_ACTIONS", "GITHUB_WORKSPACE", "WERROR")

# `make deps` puts the programs that the system's packages lack here.
os.environ["PATH"] += os.pathsep + str(Path.home() / ".cache" / "envrace" / "bin")


def skip(reason):
    """Skip the calling test or class. The runner prints REASON, and counts a failure in CI."""
    raise unittest.SkipTest(reason)


def require(*needs):
    """Skip unless each of NEEDS exists: a program's name, or a path."""
    for need in map(str, needs):
        if not (os.path.exists(need) if os.sep in need else shutil.which(need)):
            skip(f"{need} is missing; `make deps` installs what the tests need")


def environment(changes=None):
    """The environment for a command under test. A change to None removes the variable."""
    merged = {name: value for name, value in os.environ.items()
              if name not in UNINHERITED and not name.startswith("ENVRACE_")}
    merged["COLUMNS"] = "10000"  # so that a sentence can be looked for whole
    merged["ENVRACE_SYSTEM_DEBUG_DIR"] = ""  # users lack the debug files that valgrind brings along
    merged.update(changes or {})
    return {name: os.fspath(value) for name, value in merged.items() if value is not None}


def only_essentials():
    """Changes that drop the caller's own variables: a token among them would cost a quote."""
    return {name: None for name in environment()
            if name not in ("PATH", "HOME", "TMPDIR", "COLUMNS", "LD_LIBRARY_PATH",
                            "ENVRACE_SYSTEM_DEBUG_DIR")}


@dataclass
class Result:
    command: list
    status: int  # negative: ended by that signal
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    def __str__(self):
        return f"{' '.join(self.command)}\nexit status {self.status}\n{self.output[-6000:]}"


def call(command, *, cwd=None, env=None, input=b"", timeout=TIME_LIMIT, check=False, **options):
    """Run COMMAND with the changes ENV to the environment. OPTIONS go to subprocess.Popen."""
    command = [os.fsdecode(word) for word in command]
    with subprocess.Popen(command, cwd=cwd, env=environment(env), start_new_session=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          **options) as process:
        try:
            streams = process.communicate(os.fsencode(input), timeout)
        except BaseException as cause:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if isinstance(cause, subprocess.TimeoutExpired):
                raise AssertionError(f"no end in {timeout} s: {' '.join(command)}\n"
                                     f"{cause.stdout}\n{cause.stderr}") from None
            raise
    result = Result(command, process.returncode, *(s.decode(errors="replace") for s in streams))
    if check and result.status != 0:
        raise AssertionError(str(result))
    return result


@contextlib.contextmanager
def locked(name):
    """Exclude other test processes from the part of the cache called NAME."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def compile_to(output, source, profile="debug", *, flags=(), compiler=None, test=True):
    """Compile one C, C++ or Rust file; Rust becomes a libtest binary unless TEST is false."""
    compiler = compiler or COMPILERS[Path(source).suffix]
    require(compiler)
    if Path(source).suffix == ".rs":
        usual = ["--edition=2021", *(["--test"] if test else [])]
        usual += ["-O", "-Cstrip=debuginfo"] if profile == "release" else ["-g"]
    else:
        usual = ["-pthread", "-g", f"-I{ROOT / 'include'}"]
        usual += ["-O2"] if profile == "release" else []
    call([compiler, *usual, source, *flags, "-o", output], check=True)
    return Path(output)


def build(source, profile="debug", *, flags=(), compiler=None, test=True):
    """As compile_to, cached, for SOURCE under test/subjects. Leave the returned file unchanged."""
    source = SUBJECTS / source
    inputs = [source, SUBJECTS / "journal.rs", *sorted(source.parent.glob("*.h")),
              *sorted((ROOT / "include").glob("*.h"))]
    digest = hashlib.sha256(repr((source, flags, compiler, test)).encode())
    for path in inputs:
        digest.update(path.read_bytes())
    name = f"{source.stem}-{profile}-{digest.hexdigest()[:10]}"
    binary = CACHE / name / source.stem
    with locked(name):
        done = binary.parent / "done"
        if not done.exists():
            binary.parent.mkdir(exist_ok=True)
            compile_to(binary, source, profile, flags=flags, compiler=compiler, test=test)
            done.touch()
    return binary


class Report:
    """A JSON report with the Result of the command that wrote it."""

    def __init__(self, result, path):
        if not path.exists():
            raise AssertionError(f"no report was written by {result}")
        self.result = result
        self.status = result.status
        self.text = path.read_text()
        self.json = json.loads(self.text)
        self.findings = self.json["findings"]
        self.suspects = self.json["suspects"]
        self.complete = self.json["complete"]
        self.blind_spots = self.json["blind_spots"]

    def summary(self):
        """The kind and variable of each finding, sorted."""
        return sorted((finding["kind"], finding["variable"]) for finding in self.findings)

    def __str__(self):
        lines = [f"{label} {item['kind']} {item['variable']} [{item['evidence']}] "
                 f"{[(a['op'], a['test'] or a['thread'], a['locks']) for a in item['accesses']]}"
                 for label, items in (("finding", self.findings), ("suspect", self.suspects))
                 for item in items]
        return "\n".join(["", *lines, *self.blind_spots, str(self.result)])


def tests_of(finding):
    return {access["test"] for access in finding["accesses"]}


def locks_of(finding):
    return {lock for access in finding["accesses"] for lock in access["locks"]}


def functions_of(finding):
    return {frame.get("function") for access in finding["accesses"] for frame in access["stack"]}


class Scenario(unittest.TestCase):
    """A test with a folder of its own, in which commands run unless given `cwd`.

    The keyword options of every method are those of call().
    """

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="envrace-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.trace = self.folder / "trace.bin"

    def call(self, command, **options):
        return call(command, **{"cwd": self.folder, **options})

    def record(self, command, *, env=None, **options):
        """Run COMMAND with the library preloaded."""
        return self.call(command, env={PRELOAD: LIBRARY, **(env or {})}, **options)

    def report(self, *arguments, **options):
        """The Report of `envrace-report ARGUMENTS`, by default on this test's trace."""
        return self._json_report([REPORTER], arguments or [self.trace], options)

    def envrace_run(self, command, *arguments, **options):
        """The Report of `envrace run ARGUMENTS -- COMMAND`."""
        return self._json_report([ENVRACE, "run"], [*arguments, "--", *command], options)

    def replay(self, finding_id, command, *arguments, **options):
        return self.call([ENVRACE, "replay", *arguments, finding_id, "--", *command], **options)

    def assert_status(self, result, status):
        self.assertEqual(result.status, status, str(result))

    def assert_clean(self, report):
        """No finding, from a complete recording. Suspects are allowed."""
        self.assertEqual((report.summary(), report.status), ([], CLEAN), str(report))

    def _json_report(self, tool, arguments, options):
        path = self.folder / "report.json"
        path.unlink(missing_ok=True)
        result = self.call([*tool, "--format", "json", "--output", path, *arguments], **options)
        return Report(result, path)
