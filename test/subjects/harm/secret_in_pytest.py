"""A leak whose victim prints DEPLOY backwards, with no call of getenv."""
import os


def test_mode_is_unset():
    if "APP_MODE" in os.environ:
        raise ValueError("the message is " + os.environ["DEPLOY"][::-1])


def test_mode_is_left_set():
    os.environ["APP_MODE"] = "fast"
