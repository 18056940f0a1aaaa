"""A variable that is left behind, for os.environ to read. Passes as it is written."""
import os

import pytest


@pytest.mark.parametrize("service", ["web server", "queue"])
def test_default(service):
    assert service == "queue" or "APP_URL" not in os.environ


def test_harmless():
    os.environ["APP_UNREAD"] = "anything"


def test_overrides():
    os.environ["APP_URL"] = "elsewhere"
