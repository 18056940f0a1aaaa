"""`envrace init`, on the example's crate."""
import json
import shutil

import harness
from example import Example
from fixing import RACE
from harness import CLEAN, ENVRACE, TROUBLE

ADDED = '\n[{}.metadata.envrace]\nbaseline = "envrace.baseline"\n' \
    'trace = "target/envrace/trace.bin"\n'
WORKFLOW = ".github/workflows/envrace.yml"


class Init(Example):
    def setUp(self):
        super().setUp()
        (self.folder / ".git").mkdir()
        self.manifest = self.folder / "Cargo.toml"

    def init(self, *arguments, status=CLEAN, **options):
        result = self.call([ENVRACE, "init", *arguments], **options)
        self.assert_status(result, status)
        return result

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*")
                if path.is_file() and "target" not in path.relative_to(self.folder).parts}

    def with_baseline(self):
        """Spares the test a build."""
        (self.folder / "envrace.baseline").write_text("")

    def test_writes_three_files_once(self):
        before = self.files()
        result = self.init(cwd=self.folder / "src")
        after = self.files()
        self.assertEqual(after[self.manifest],
                         before[self.manifest] + ADDED.format("package").encode())
        changed = [str(path.relative_to(self.folder)) for path in after
                   if after[path] != before.get(path)]
        self.assertCountEqual(changed, ["Cargo.toml", "envrace.baseline", WORKFLOW])
        for name in changed:
            self.assertIn(f"wrote  {name}: ", result.stdout)
        self.assertIn("APP_SOCKET", (self.folder / "envrace.baseline").read_text())

        self.assertEqual(self.init().stdout.count("\nkept "), 3)
        self.assertEqual(self.files(), after)

    def test_manifest_keeps_its_bytes_and_line_ends(self):
        self.with_baseline()
        saved = b"\xef\xbb\xbf" + self.manifest.read_bytes().replace(b"\n", b"\r\n") + b"# last"
        self.manifest.write_bytes(saved)
        self.init()
        self.assertEqual(self.manifest.read_bytes(),
                         saved + f"\n{ADDED}".format("package").replace("\n", "\r\n").encode())

    def test_manifest_that_cannot_take_the_table_is_unchanged(self):
        self.with_baseline()
        self.edit("Cargo.toml", "publish", "metadata = { other = 1 }\npublish")
        before = self.files()
        self.assertIn("the key envrace = {", self.init(status=TROUBLE).stderr)
        self.assertEqual(self.files(), before)

    def test_workspace_below_the_top_gets_a_sound_workflow(self):
        harness.require("actionlint")
        root = self.folder / 'rust: "code"'
        self.copy_example(root / "app")
        self.manifest.unlink()
        (root / "Cargo.toml").write_text('[workspace]\nmembers = ["app"]\n')
        (root / "envrace.baseline").write_text("")
        self.init("--action", "someone/envrace@v1", "--", "cargo", "test", "it's #1", "${{ x }}",
                  cwd=root / "app")
        self.assertTrue((root / "Cargo.toml").read_text().endswith(ADDED.format("workspace")))
        self.call(["actionlint", WORKFLOW], check=True)
        lines = dict(line.strip().split(": ", 1)
                     for line in (self.folder / WORKFLOW).read_text().splitlines() if ": " in line)
        self.assertEqual(lines["- uses"], "someone/envrace@v1")
        self.assertEqual(json.loads(lines["working-directory"]), root.name)
        self.assertEqual(json.loads(lines["command"]),
                         r"cargo test 'it'\''s #1' '${{ '$' }}{{ x }}'")

    def test_failing_command_leaves_nothing(self):
        before = self.files()
        result = self.init("--", "sh", "-c", '"$0"; exit 7', harness.build("output/suite.rs"),
                           status=7)
        self.assertIn("wrote nothing", result.stderr)
        self.assertNotIn("envrace.baseline", result.output)
        self.assertEqual(self.files(), before)

    def test_a_test_that_fails_by_itself_hides_no_later_binary(self):
        (self.folder / "tests").mkdir(exist_ok=True)
        (self.folder / "tests" / "a.rs").write_text("#[test]\nfn is_broken() { panic!() }\n")
        (self.folder / "tests" / "b.rs").write_text(RACE)
        result = self.init("--", "cargo", "test", "--test", "a", "--test", "b",
                           env={"RUST_TEST_THREADS": "1"})
        self.assertRegex(result.stdout, "(?s)wrote  envrace.baseline.*will fail until.*is_broken")
        self.assertNotIn("wrote nothing", result.output)
        self.assertIn("MODE", (self.folder / "envrace.baseline").read_text())

    def test_suite_that_fails_side_by_side_is_recorded_one_test_at_a_time(self):
        script = 'test "$RUST_TEST_THREADS" = 1 && exec "$0"; exit 101'
        result = self.init("--", "sh", "-c", script, harness.build("output/suite.rs"),
                           env={"RUST_TEST_THREADS": None})
        self.assertIn("--sequential", result.output)
        self.assertIn("APP_SOCKET", (self.folder / "envrace.baseline").read_text())

    def test_needs_a_project_and_a_proper_action(self):
        self.assertIn("OWNER/NAME@REF", self.init("--action", "x\ny", status=TROUBLE).stderr)
        shutil.move(self.manifest, self.folder / "gone")
        self.assertIn("needs a cargo project", self.init(status=TROUBLE).stderr)
