"""A thread that runs only C reads one variable, while Python adds another."""
import ctypes
import os

libc = ctypes.CDLL(None)
thread = ctypes.c_void_p()
name = b"NATIVE_SWITCH"


def configure():
    os.environ["ADDED_BY_PYTHON"] = "1"


libc.pthread_create(ctypes.byref(thread), None, libc.getenv, name)
configure()
libc.pthread_join(thread, None)
