"""What the tests of `envrace fix` share: a cargo project in the test's folder, and its files."""
import contextlib
import os
import re
import signal
import socket
import subprocess

import harness

LOCK = "let _env_lock = ENV_LOCK.lock();"
CARGO_TEST = ["cargo", "test", "--offline", "--lib", "--", "--test-threads=1"]

RACE = """
#[test]
fn reads() {
    assert!(std::env::var_os("MODE").is_none());
}

#[test]
fn writes() {
    std::env::set_var("MODE", "fast");
    std::env::remove_var("MODE");
}
"""


def once_patched(script):
    """A command that runs the tests, and before them SCRIPT if the patch is in place."""
    return ["sh", "-c", f'if grep -q _env_lock src/lib.rs; then {script}; fi; exec "$@"', "sh",
            *CARGO_TEST]


def files_in(folder):
    """The bytes of every file that is not cargo's own, by relative path."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path): (folder / path).read_bytes() for path in paths
            if not {"target", ".git", "Cargo.lock"} & set(path.parts)}


def body_of(text, function):
    """The stripped lines of FUNCTION's body."""
    found = re.search(rf"^( *)(?:async )?fn {function}\(.*?\n(.*?)^\1}}", text, re.M | re.S)
    return [line.strip() for line in found[2].splitlines()]


def locked(printed):
    """The tests to which the printed patch adds a lock."""
    return set(re.findall(r"fn (\w+)\(.*\n(?:-.*\n)*\+.*let _env_lock", printed.stdout))


class Project(harness.Scenario):
    """A crate without dependencies, in a folder of its own so that files can lie outside it."""

    def setUp(self):
        super().setUp()
        harness.require("cargo", "diff")
        self.crate = self.folder / "my crate"
        self.source = self.crate / "src" / "lib.rs"
        self.source.parent.mkdir(parents=True)
        (self.crate / "Cargo.toml").write_text(
            '[package]\nname = "subject"\nversion = "0.0.0"\nedition = "2021"\n')

    def call(self, command, *, env=None, **options):
        return super().call(command, **{"cwd": self.crate, **options},
                            env={"CARGO_TARGET_DIR": None, **(env or {})})

    def write(self, source):
        self.source.write_text("#![cfg(test)]\n" + source)
        self.before = files_in(self.folder)

    def fix(self, *options, command=CARGO_TEST, **more):
        return self.call([harness.ENVRACE, "fix", *options, "--", *command], **more)

    @contextlib.contextmanager
    def patched(self, env=None):
        """A `fix --apply` that waits, with its patch in place."""
        def heed_interrupts():
            for number in signal.SIGINT, signal.SIGQUIT:
                signal.signal(number, signal.SIG_DFL)

        command = once_patched("echo patched >&0; read never")
        ours, theirs = socket.socketpair()
        with ours, subprocess.Popen(
                [harness.ENVRACE, "fix", "--apply", "--", *command], cwd=self.crate, text=True,
                env=harness.environment({"CARGO_TARGET_DIR": None, **(env or {})}), stdin=theirs,
                stderr=subprocess.PIPE, start_new_session=True, preexec_fn=heed_interrupts) as fix:
            try:
                theirs.close()
                self.assertEqual(ours.recv(64), b"patched\n")
                self.assertIn(LOCK, self.source.read_text())
                yield fix
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(fix.pid, signal.SIGKILL)

    def first_line(self, function):
        return body_of(self.source.read_text(), function)[0]

    def locks(self, function):
        return self.first_line(function).startswith("let _env_lock = ")

    def assert_untouched(self):
        self.assertEqual(files_in(self.folder), self.before)

    def assert_says(self, result, status, *phrases):
        self.assert_status(result, status)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)
