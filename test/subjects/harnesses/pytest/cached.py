"""libc reads TZ for localtime only once. Passes as it is written."""
import time


def test_utc():
    assert time.localtime(0).tm_hour == 0


def test_tokyo(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()
    assert time.localtime(0).tm_hour == 9
