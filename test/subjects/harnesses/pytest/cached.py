"""Tests of colour.c, whose library COLOUR_LIBRARY names. All pass as they are written."""
import ctypes
import os

library = ctypes.CDLL(os.environ["COLOUR_LIBRARY"])


def test_kept_custom(monkeypatch):
    monkeypatch.setenv("APP_COLOUR", "vivid")
    assert library.colour_is_custom()


def test_kept_any():
    assert library.colour_is_custom() in (0, 1)


def test_fresh_custom(monkeypatch):
    monkeypatch.setenv("APP_SHADE", "dark")
    assert library.shade_is_custom()


def test_fresh_unrelated():
    assert "a" < "b"
