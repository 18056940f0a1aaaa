"""Every usual way to change a variable and put it back."""
import os
import time
from unittest import mock

import pytest


def midnight():
    return time.mktime((1970, 1, 2, 0, 0, 0, 0, 0, 0))


@pytest.fixture(scope="class")
def tokyo():
    folder = os.getcwd()
    os.chdir("/")
    with mock.patch.dict(os.environ, TZ="JST-9"):
        yield
    os.chdir(folder)


def test_epoch():
    assert midnight() == 86400


def test_monkeypatch(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    assert midnight() == 54000


def test_emptied():
    with mock.patch.dict(os.environ, TZ="JST-9", clear=True):
        assert midnight() == 54000


@pytest.mark.usefixtures("tokyo")
class TestInTokyo:
    def test_first(self):
        assert midnight() == 54000

    def test_second(self):
        assert midnight() == 54000


def test_epoch_again():
    assert os.getcwd() != "/"
    assert midnight() == 86400


@pytest.fixture(scope="session", autouse=True)
def set_up_for_all():
    """Not put back, but no test runs without it."""
    os.environ["APP_STAGE"] = "test"
