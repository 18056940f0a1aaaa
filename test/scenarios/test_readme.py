"""The README's commands, run on docs/example, and the links between the documents."""
import os
import re

import harness
from example import READER, Example

README = (harness.ROOT / "README").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.MULTILINE | re.DOTALL)


class Readme(Example):
    def as_if_installed(self, block):
        """The Result of each line of BLOCK. test_install.py runs these after a real install."""
        variables = {"PATH": f"{harness.BUILD}{os.pathsep}{os.environ['PATH']}",
                     "LD_LIBRARY_PATH": harness.BUILD}
        block = block.replace("LD_PRELOAD=libenvrace.so", f"{harness.PRELOAD}={harness.LIBRARY}",
                              1 if harness.DARWIN else 0)
        return [self.call(["sh", "-c", line], env=variables) for line in block.splitlines()]

    def test_sample_is_the_real_report(self):
        tested, reported = self.as_if_installed(blocks("sh")[0])
        self.assert_status(tested, 0)
        self.assert_status(reported, harness.RACES)
        self.assertEqual(reported.stdout, blocks("text")[0])

    def test_run_confirms_and_replay_fails(self):
        confirmed, replayed = self.as_if_installed(blocks("sh")[1])
        self.assert_status(confirmed, harness.RACES)
        self.assertIn("[confirmed", confirmed.stdout)
        self.assert_status(replayed, 101)
        self.assertIn(f"---- {READER} ", replayed.stdout)

    def test_demo_finds_the_race(self):
        self.assertIn("$ make deps demo", README)
        (self.folder / "built").mkdir()
        for built in (harness.ENVRACE, harness.LIBRARY):
            (self.folder / "built" / built.name).symlink_to(built)
        demo = self.call(["make", "-C", harness.ROOT, "--assume-old=all", "demo",
                          f"BUILD={self.folder}/built"], check=True)
        self.assertRegex(demo.stdout, r"race \w+: APP_SOCKET .*\[confirmed")

    def test_ci_runs_the_readmes_test_command(self):
        command = re.search(r"^\$ (.*?) +# runs the tests$", README, re.MULTILINE)[1]
        self.assertIn(f"\n{command} ", (harness.ROOT / ".ci" / "run").read_text())

    def test_every_page_is_listed_and_every_link_leads_to_a_file(self):
        pages = sorted((harness.ROOT / "docs").glob("*.md"))
        for page in pages:
            self.assertIn(f"(docs/{page.name})", README)
        for page in [harness.ROOT / "README.md", *pages]:
            for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
