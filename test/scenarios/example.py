"""A private copy of the crate in docs/example, for tests that build and edit it."""
import shutil

import harness

CARGO_TEST = ["cargo", "test", "--offline"]
WRITER = "runner::honours_socket_override"
READER = "server::uses_default_socket"

# One test at a time, so that the recorded run always passes and no lock's holder is in doubt.
SERIAL = {"RUST_TEST_THREADS": "1", "CARGO_TARGET_DIR": None, "CARGO_TERM_COLOR": "never"}


class Example(harness.Scenario):
    """The test's folder holds the crate."""

    def setUp(self):
        super().setUp()
        harness.require("cargo")
        self.copy_example(self.folder)

    def call(self, command, *, env=None, **options):
        return super().call(command, env={**SERIAL, **(env or {})}, **options)

    def copy_example(self, folder):
        shutil.copytree(harness.ROOT / "docs" / "example", folder, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("target", "trace.bin"))

    def edit(self, name, old, new):
        path = self.folder / name
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new, 1))

    def fix_with_the_lock(self):
        self.edit("src/server.rs", "    assert_eq!",
                  "    let _guard = crate::runner::ENV_LOCK.lock().unwrap();\n    assert_eq!")

    def the_race(self, report):
        self.assertEqual((report.summary(), report.status),
                         ([("value", "APP_SOCKET")], harness.RACES), str(report))
        self.assertEqual(harness.tests_of(report.findings[0]), {WRITER, READER})
        return report.findings[0]
