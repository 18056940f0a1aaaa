"""A test that comes after the one that leaves APP_PURGE set removes dev.db, and passes."""
import os


def test_cleans_up(tmp_path):
    (tmp_path / "scratch").touch()
    if "APP_PURGE" in os.environ:
        os.remove("dev.db")


def test_purges():
    os.environ["APP_PURGE"] = "1"
