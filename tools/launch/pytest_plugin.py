"""Loaded into pytest for one rerun: it runs the chosen tests, in their order.

Beside this file lies the order: fields that each end in NUL and begin with their kind, "t" for a
test, "h" for a hidden variable and "q" for a rerun whose output envrace reads.
"""
import ctypes
import os
import re
from typing import Any, Iterator, List

import pytest

LONGEST_NAME = 1023  # bytes of a test's name that a trace holds
WRITE_FILES = ("lfplugin", "nfplugin", "stepwiseplugin", "_cov")
FOLDER, MODULE = os.path.dirname(__file__), __name__

with open(os.path.join(FOLDER, MODULE + ".order"), "rb") as order:
    FIELDS = [(chr(field[0]), field[1:]) for field in order.read().split(b"\0") if field]

TESTS = [name for kind, name in FIELDS if kind == "t"]
HIDDEN = [name for kind, name in FIELDS if kind == "h"]

# pytest is about to capture descriptor 1.
results = os.fdopen(os.dup(1), "wb", buffering=0) if ("q", b"") in FIELDS else None
c_getenv = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p)(("getenv", ctypes.CDLL(None)))


def withdraw(variable: str, separator: str, own: str) -> None:
    """A pytest that a test starts must run as usual."""
    rest = [entry for entry in os.environ.pop(variable, "").split(separator) if entry != own]
    if rest:
        os.environ[variable] = separator.join(rest)


withdraw("PYTEST_PLUGINS", ",", MODULE)
withdraw("PYTHONPATH", os.pathsep, FOLDER)
os.environ["ENVRACE_PLAN"] = ""


def name_of(node_id: str) -> bytes:
    return os.fsencode(node_id.replace("\0", "(null)"))[:LONGEST_NAME]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    options = vars(config.option)
    options.update(maxfail=0, numprocesses=0, dist="no", tx=[], reruns=0)
    if results:
        options.update(xmlpath=None, htmlpath=None, usepdb=False)
    yield


def pytest_collection(session: Any) -> None:
    for name in WRITE_FILES if results else ():
        if session.config.pluginmanager.has_plugin(name):
            session.config.pluginmanager.unregister(name=name)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: List[Any]) -> Iterator[None]:
    collected = {name_of(item.nodeid): item for item in items}
    yield
    items[:] = [collected[name] for name in TESTS if name in collected]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol() -> Iterator[None]:
    """In a control the library hides a value from C. os.environ is a copy, and has to follow."""
    copy = os.environb._data
    for name in HIDDEN:
        copy[name] = c_getenv(name)
        if copy[name] is None:
            del copy[name]
    yield


def pytest_runtest_logreport(report: Any) -> None:
    if results and report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        message = f"{crash.path}:{crash.lineno}: {crash.message}" if crash else report.longreprtext
        # pytest shortens the values that it shows, and a shortened secret could not be masked.
        message = re.sub(r"environ\(\{.*", "os.environ", message)
        message = re.sub(r"\n\s*\+ +(where|and) .*", "", message)
        results.write(b"\nenvrace: failed: %s\n%s\nenvrace: end of failure\n"
                      % (name_of(report.nodeid), message.encode(errors="replace")))


def pytest_sessionfinish(exitstatus: int) -> None:
    if results and exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        results.write(b"\nenvrace: end of tests\n")
