"""One thread adds a variable while libc reads TZ for another, which stays in the interpreter."""
import os
import threading
import time

threads = [threading.Thread(target=time.mktime, args=[(1970, 1, 2, 0, 0, 0, 0, 0, 0)]),
           threading.Thread(target=os.putenv, args=["APP_NEW", "1"])]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
