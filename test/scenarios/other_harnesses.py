"""The commands that run the subjects of libtest-mimic, GoogleTest and pytest."""
import functools
import json
import sys

import harness

SUBJECTS = harness.SUBJECTS / "harnesses"
CARGO = {"cwd": SUBJECTS / "mimic", "env": {"CARGO_TARGET_DIR": harness.CACHE / "mimic"}}


@functools.cache
def cargo_test_binaries():
    """Builds the libtest-mimic crate, and gives its test binaries by name."""
    harness.require("cargo")
    with harness.locked("mimic"):
        fetched = harness.call(["cargo", "fetch", "--locked"], timeout=300, **CARGO)
        if fetched.status != 0:
            harness.skip(f"cargo cannot fetch the crates: {fetched.stderr.strip()}")
        built = harness.call(["cargo", "test", "--locked", "--no-run", "--message-format=json"],
                             timeout=600, check=True, **CARGO)
    messages = map(json.loads, built.stdout.splitlines())
    return {each["target"]["name"]: each["executable"] for each in messages
            if each.get("executable")}


def mimic(suite, *arguments):
    return [cargo_test_binaries()["trials"], f"{suite}::", *arguments]


def gtest(pattern, *arguments, source="harnesses/suites.cc"):
    harness.require("pkg-config")
    flags = harness.call(["pkg-config", "--cflags", "--libs", "gtest_main"])
    if flags.status != 0:
        harness.skip("GoogleTest is missing; `make deps` installs it")
    binary = harness.build(source, flags=tuple(flags.stdout.split()))
    return [binary, f"--gtest_filter={pattern}", *arguments]


@functools.cache
def python_with_pytest():
    for python in (sys.executable, "/usr/bin/python3"):
        if harness.call([python, "-c", "import pytest"]).status == 0:
            return python
    harness.skip("pytest is missing; `make deps` installs it")


def pytest(subject, *arguments):
    folder = SUBJECTS / "pytest"
    return [python_with_pytest(), "-B", "-m", "pytest", "-p", "no:cacheprovider",
            f"--rootdir={folder}", folder / subject, *arguments]
