"""Without namespaces, reruns go side by side only while they share no file and no server."""
import json
import socket
import sys

import harness
from ways import Way

SANDBOXED = harness.BUILD / "test/drivers/sandboxed"
PRELUDE = """import os, socket, sys, tempfile
def serve(address, family=socket.AF_INET):
    server = socket.socket(family)
    server.bind(address)
    server.listen()
    return server
"""


class Company(Way):
    with_namespaces = False

    def setUp(self):
        super().setUp()
        self.temporary = self.top / "temporary"
        self.temporary.mkdir()
        (self.temporary / "old").mkdir()
        (self.folder / "kept").write_text("rows")

    def cut_short(self, code):
        """Of two copies, how many are. No file is the worse, either way."""
        before = self.files(), sorted(self.temporary.rglob("*"))
        result = self.call([SANDBOXED, "2", "--", sys.executable, "-BS", "-c", PRELUDE + code],
                           env={"COMPANY": "1", "TMPDIR": self.temporary})
        copies = json.loads(result.stdout)
        self.assertEqual((self.files(), sorted(self.temporary.rglob("*"))), before)
        self.assertEqual([copy for copy in copies if copy["status"] and not copy["cut"]], [])
        return sum(copy["cut"] for copy in copies)

    def test_what_is_a_reruns_own_is_not_shared(self):
        self.assertEqual(self.cut_short("""
os.chdir(tempfile.mkdtemp())
open("file", "w").close(); os.rename("file", "other"); os.unlink("other")
local = serve("socket", socket.AF_UNIX); socket.socket(socket.AF_UNIX).connect("socket")
server = serve(("127.0.0.1", 0)); socket.create_connection(server.getsockname())
os.openpty(); open(os.devnull, "w")
os.makedirs(os.environ["TMPDIR"] + "/old", exist_ok=True)
"""), 0)

    def test_a_temporary_name_that_does_not_vary_goes_to_one_copy(self):
        code = 'os.makedirs(os.environ["TMPDIR"] + "/a/b", exist_ok=True)'
        self.assertEqual(self.cut_short(code), 1)

    def test_any_other_file_is_shared(self):
        for code in ('open("new", "w")', 'open("kept", "a")', 'os.unlink("kept")',
                     'os.rename(tempfile.mkstemp()[1], "new")',
                     'open(os.environ["TMPDIR"] + "/old/%d" % os.getpid(), "w")'):
            with self.subTest(code):
                self.assertEqual(self.cut_short(code), 2)

    def test_a_fixed_address_is_shared_and_its_server_hears_nothing(self):
        path = str(self.top / "socket")
        with socket.create_server(("127.0.0.1", 0)) as port, socket.socket(socket.AF_UNIX) as local:
            local.bind(path)
            local.listen()
            for code in (f"socket.create_connection({port.getsockname()})",
                         f"socket.socket(socket.AF_UNIX).connect({path!r})",
                         f"serve({port.getsockname()})", r"serve('\0name', socket.AF_UNIX)"):
                with self.subTest(code):
                    self.assertEqual(self.cut_short(code), 2)
            for server in port, local:
                server.setblocking(False)
                self.assertRaises(BlockingIOError, server.accept)

    def test_a_reader_with_a_fixed_port_and_file_gets_its_verdict(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        suite = [harness.build("harm/fixed_names.rs"), "--test-threads=1"]
        for fatal, fails in ("none", False), ("3", True):
            report = self.envrace_run(suite, env={"PORT": str(port), "FATAL": fatal})
            self.assertEqual([(race["fails"], race["latent"]) for race in report.findings],
                             [(fails, not fails)], str(report))
