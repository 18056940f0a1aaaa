"""A thread copies the environment `beside` a write, or the write comes `before` it starts."""
import os
import sys
import threading

written = threading.Event()


def copy():
    written.wait()
    dict(os.environ)


copier = threading.Thread(target=copy)
if sys.argv[1] == "beside":
    copier.start()
os.environ["MODE"] = "fast"
written.set()
if sys.argv[1] == "before":
    copier.start()
copier.join()
