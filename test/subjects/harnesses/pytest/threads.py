"""A test that changes the zone while its own thread may be converting, and one that waits."""
import os
import time
from concurrent.futures import ThreadPoolExecutor

os.environ["TZ"] = "UTC"


def midnight():
    return time.mktime((1970, 1, 2, 0, 0, 0, 0, 0, 0))


def visit_tokyo():
    os.environ["TZ"] = "JST-9"
    os.environ["TZ"] = "UTC"


def test_unjoined():
    with ThreadPoolExecutor() as pool:
        result = pool.submit(midnight)
        visit_tokyo()
        assert result.result() == 86400


def test_joined():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(midnight).result() == 86400
        visit_tokyo()
