"""The README's commands, run on docs/example, and the links between the documents."""
import os
import re

import harness
from example import READER, Example

README = (harness.ROOT / "README").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", README, re.MULTILINE | re.DOTALL)


def block_with(start):
    return next(block for block in blocks("sh") if block.startswith(start))


def anchors_of(page):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)$", page.read_text())]


class Readme(Example):
    def as_if_installed(self, block):
        """The Result of each line of BLOCK."""
        variables = {"PATH": f"{harness.BUILD}{os.pathsep}{os.environ['PATH']}"}
        block = block.replace("LD_PRELOAD", harness.PRELOAD)
        return [self.call(["sh", "-c", line], env=variables) for line in block.splitlines()]

    def test_sample_is_the_real_report(self):
        tested, = self.as_if_installed(block_with("cargo envrace test"))
        self.assert_status(tested, harness.RACES)
        report = tested.stdout[tested.stdout.index("\nrace ") + 1:]
        # Unlike the README's reader, these tests ask for one thread.
        report = re.sub(r"note: the tests ran one at a time.*\n\n", "", report)
        # A busy machine may need a second attempt at an order.
        self.assertEqual(*(re.sub(r"\d+ reruns", "N reruns", text)
                           for text in (report, blocks("text")[0])))

    def test_fix_prints_a_patch_and_then_cures_the_race(self):
        printed, applied = self.as_if_installed(block_with("cargo envrace fix"))
        self.assert_status(printed, harness.RACES)
        self.assertRegex(printed.stdout, r"(?m)^\+.*ENV_LOCK")
        self.assert_status(applied, harness.CLEAN)
        self.assertIn("ENV_LOCK", (self.folder / "src" / "server.rs").read_text())

    def test_bare_preload_finds_the_same_race(self):
        tested, reported = self.as_if_installed(block_with("LD_PRELOAD"))
        self.assert_status(tested, 0)
        self.assert_status(reported, harness.RACES)
        self.assertEqual(reported.stdout.splitlines()[0],
                         blocks("text")[0].splitlines()[0].replace("confirmed", "predicted"))

    def test_why_explains_and_replay_fails(self):
        explained, replayed = self.as_if_installed(block_with("envrace why"))
        self.assert_status(explained, harness.RACES)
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

    def test_every_page_is_listed_and_every_link_leads_somewhere(self):
        manual = sorted(harness.ROOT.glob("docs/*.md"))
        internals = sorted(harness.ROOT.glob("docs/internals/*.md"))
        index = harness.ROOT / "docs" / "internals" / "README.md"
        for page in [*manual, index]:
            self.assertIn(f"({page.relative_to(harness.ROOT)})", README)
        for page in set(internals) - {index}:
            self.assertIn(f"({page.name})", index.read_text())
        for page in [*harness.ROOT.glob("*.md"), *manual, *internals]:
            for name, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), f"{page.name}: {name}")
