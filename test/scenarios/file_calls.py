"""The check of subjects/hosts/file_calls.c, for every toolchain that builds it."""

FILE_OPS = ("path", "create", "chdir", "umask")
FIRST_CASE_THREAD = 2


def check_records(test, output, recording):
    """Each call, which has a thread of its own, left the records that its line says are due."""
    lines = output.splitlines()
    test.assertGreater(len(lines), 60)
    for thread, line in enumerate(lines, FIRST_CASE_THREAD):
        ops = sorted(r.op for r in recording.records if r.thread == thread and r.op in FILE_OPS)
        test.assertEqual(" ".join(ops), line.split(" | ")[0], line)
