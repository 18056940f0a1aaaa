"""One thread changes APP_MODE through os.environ while another reads it in C, without the GIL.

The reader takes the writer's lock only when the argument is `fixed`.
"""
import contextlib
import ctypes
import os
import sys
import threading

getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_char_p
env_lock = threading.Lock()


def change_mode():
    with env_lock:
        os.environ["APP_MODE"] = "odd"
        os.environ["APP_MODE"] = "usual"


def read_mode():
    with env_lock if sys.argv[1] == "fixed" else contextlib.nullcontext():
        if getenv(b"APP_MODE") != b"usual":
            os._exit(1)


def after_start(work):
    started.wait()
    work()


os.environ["APP_MODE"] = "usual"
started = threading.Event()
threads = [threading.Thread(target=after_start, args=[work]) for work in (read_mode, change_mode)]
for thread in threads:
    thread.start()
started.set()
for thread in threads:
    thread.join()
