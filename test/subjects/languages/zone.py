"""One thread changes the zone while another converts. Both hold the interpreter's lock meanwhile.

The reader takes the writer's lock only when the argument is "fixed".
"""
import contextlib
import os
import sys
import threading
import time

zone_lock = threading.Lock()


def switch():
    with zone_lock:
        os.environ["TZ"] = "JST-9"
        os.environ["TZ"] = "UTC"


def convert():
    with zone_lock if sys.argv[1] == "fixed" else contextlib.nullcontext():
        assert time.mktime((1970, 1, 2, 0, 0, 0, 0, 0, 0)) == 86400


os.environ["TZ"] = "UTC"
threads = [threading.Thread(target=convert, name="the réader"),
           threading.Thread(target=switch, name="a writer with a long name")]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
