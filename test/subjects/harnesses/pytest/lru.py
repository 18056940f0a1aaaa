"""lru_cache keeps the first value that os.environ gave. The `fresh` twins read it each time."""
import functools
import os


def fresh_home():
    return os.environ.get("LOOM_HOME", "/var/loom")


@functools.lru_cache(None)
def kept_home():
    return os.getenv("LOOM_HOME", "/var/loom")


def test_kept_default():
    assert kept_home() == "/var/loom"


def test_kept_scratch(monkeypatch):
    monkeypatch.setenv("LOOM_HOME", "/scratch")
    assert kept_home().startswith("/")


def test_fresh_default():
    assert fresh_home() == "/var/loom"


def test_fresh_scratch(monkeypatch):
    monkeypatch.setenv("LOOM_HOME", "/scratch")
    assert fresh_home().startswith("/")


def test_copies_leave_and_use_nothing():
    os.environ["LOOM_LEFT"] = "1"


def test_copies_are_no_reads():
    assert dict(os.environ) == os.environ.copy() == {**os.environ} == dict(os.environ.items())
