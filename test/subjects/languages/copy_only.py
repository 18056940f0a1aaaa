"""Both threads use nothing but os.environ. The reader locks only when the argument is "fixed"."""
import contextlib
import os
import sys
import threading

lock = threading.Lock()


def change():
    with lock:
        os.environ["APP_MODE"] = "odd"
        del os.environ["APP_MODE"]


def read():
    with lock if sys.argv[1] == "fixed" else contextlib.nullcontext():
        assert "APP_MODE" not in os.environ


threads = [threading.Thread(target=read), threading.Thread(target=change)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
