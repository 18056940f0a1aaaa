"""Prints what os.environ does with every kind of key, once a thread has had it followed."""
import collections.abc
import copy
import os
import threading
import traceback
from unittest import mock

thread = threading.Thread(target=int)
thread.start()
thread.join()
os.environ["APP_SET"] = "caf\xe9\udcff"
for mapping in os.environ, os.environb, copy.deepcopy(os.environ):
    for key in "APP_SET", b"APP_SET", "APP_UNSET", "", "A=B", "APP_SET\0", 7, None, ("a",), []:
        try:
            print(ascii(mapping[key]), key in mapping)
        except (KeyError, TypeError) as error:
            print(ascii(error), [step.name for step in traceback.extract_tb(error.__traceback__)])
print(isinstance(os.environ, collections.abc.MutableMapping), "APP_SET" in list(os.environ))
with mock.patch.dict(os.environ, {"ONLY": "1"}, clear=True):
    print(dict(os.environ), os.environ.get("APP_SET"))
