"""What subjects tell of their runs through test/subjects/journal.rs. A socket passes a sandbox."""
import socketserver
import threading

import harness

INCLUDE = f'include!("{harness.SUBJECTS / "journal.rs"}");\n'


class Entry(socketserver.StreamRequestHandler):
    def handle(self):
        line, lines = self.rfile.readline().decode(), self.server.lines
        if line.endswith("\n"):
            keys = [earlier.partition("\t")[0] for earlier in lines]
            lines.append(line[:-1])
            self.wfile.write(b"%d" % keys.count(lines[-1].partition("\t")[0]))


def serve(scenario, server):
    """Let SERVER answer until SCENARIO ends."""
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    scenario.addCleanup(server.server_close)
    scenario.addCleanup(server.shutdown)


class Journal(socketserver.UnixStreamServer):
    """Its `lines`, and the `path` to give to the subject."""

    request_queue_size = 128

    def __init__(self, scenario):
        self.path, self.lines = scenario.folder / "journal", []
        super().__init__(str(self.path), Entry)
        serve(scenario, self)
