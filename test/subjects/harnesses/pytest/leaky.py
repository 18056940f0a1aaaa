"""A zone that is left behind, for libc to read. Passes as it is written."""
import os
import time


def test_epoch():
    assert time.mktime((1970, 1, 2, 0, 0, 0, 0, 0, 0)) == 86400


def test_unrelated():
    assert "a" < "b"


class TestZones:
    def test_tokyo(self):
        os.environ["TZ"] = "JST-9"
