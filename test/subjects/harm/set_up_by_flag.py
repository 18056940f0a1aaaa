"""All but test_forgets move HOME once, under a flag. test_leaks leaves APP_DRY_RUN set."""
import os
import socket

done = False


def isolate():
    global done
    if not done:
        os.environ["HOME"] = f"/scratch/{os.getpid()}"
        done = True


def reset():
    if "inherited" in os.environ["HOME"]:
        with socket.socket(socket.AF_UNIX) as witness:
            witness.connect(os.environ["WITNESS"])
    return "APP_DRY_RUN" not in os.environ


def test_resets():
    isolate()
    assert reset()


def test_resets_again():
    isolate()
    assert reset()


def test_forgets():
    assert os.environ["HOME"].startswith("/scratch")


def test_leaks():
    isolate()
    os.environ["APP_DRY_RUN"] = "1"
    assert not reset()
