"""The GitHub Action's main step, run with the variables that a runner would set."""
import json
import os
import platform
import re
import shutil
from pathlib import Path

import harness
from example import Example

STEP = harness.ROOT / "packaging" / "action.sh"
DEFAULTS = dict(re.findall(r"^  (\S+):\n    description: .*\n    default: '?(.*?)'?$",
                           (harness.ROOT / "action.yml").read_text(), re.MULTILINE))


class Action(Example):
    def step(self, **inputs):
        """The step's Result and its outputs."""
        outputs = self.folder / "outputs"
        outputs.write_text("")
        variables = {f"INPUT_{name.upper().replace('-', '_')}": text
                     for name, text in {**DEFAULTS, **inputs}.items()}
        variables.update(RUNNER_TEMP=self.folder, GITHUB_OUTPUT=outputs,
                         GITHUB_WORKSPACE=self.folder, GITHUB_STEP_SUMMARY=self.folder / "summary")
        result = self.call([STEP, harness.BUILD], env=variables)
        return result, dict(line.split("=", 1) for line in outputs.read_text().splitlines())

    def test_race_fails_the_step_until_a_baseline_accepts_it(self):
        result, outputs = self.step()
        self.assert_status(result, harness.RACES)
        self.assertEqual(outputs["status"], "66")
        self.assertRegex(result.stdout, r"(?m)^::error file=src/\w+\.rs,line=\d+")
        reports = Path(outputs["reports"])
        sarif = json.loads((reports / "envrace.sarif").read_text())
        self.assertEqual(len(sarif["runs"][0]["results"]), 1)
        for name in ("envrace.xml", "envrace.html"):
            self.assertIn("APP_SOCKET", (reports / name).read_text())
        heading, *report = (self.folder / "summary").read_text().splitlines()
        self.assertEqual(heading, "### envrace: races found")
        self.assertIn("APP_SOCKET", "".join(report))
        self.assertEqual([line for line in report if line and not line.startswith("    ")], [])

        self.call([harness.REPORTER, "--write-baseline", "accepted races", reports / "trace.bin"])
        result, _ = self.step(baseline="accepted races", confirm="false")
        self.assert_status(result, 0)
        self.assertNotIn("::error", result.stdout)

    def test_the_projects_settings_hold_where_no_input_is_given(self):
        with open(self.folder / "Cargo.toml", "a") as manifest:
            manifest.write('[package.metadata.envrace]\nbudget = "soon"\n')
        self.assertIn("soon", self.step(command="true")[0].stderr)
        self.assertNotIn("soon", self.step(command="true", budget="5")[0].stderr)

    def test_a_shell_is_used_only_where_the_command_needs_one(self):
        for command, started in (("cargo test --offline\n", "cargo test --offline\n"),
                                 ("A=1 cargo test", "bash "), ("cd .\ncargo test", "bash "),
                                 ("time cargo test", "bash "), ("cargo test 'a b'", "bash ")):
            with self.subTest(command):
                self.assertIn(f"trace.bin: {started}",
                              self.step(command=command, confirm="false")[0].stdout)

    def test_every_workflow_uses_current_actions_and_images(self):
        least = {"checkout": 7, "cache": 6, "upload-artifact": 7, "download-artifact": 8}
        for path in (*harness.ROOT.glob(".github/workflows/*.yml"), harness.ROOT / "action.yml",
                     *harness.ROOT.glob("docs/*.yml"),
                     harness.ROOT / "tools/commands/init_workflow.c"):
            for name, version in re.findall(r"actions/([\w-]+)\S*@v(\d+)", path.read_text()):
                self.assertGreaterEqual(int(version), least[name], f"{name} in {path}")
            self.assertNotIn("ubuntu-22.04", path.read_text())

    def test_failing_command_fails_the_step(self):
        self.assert_status(self.step(command="(exit 7) | cat")[0], 7)

    def test_bad_input_is_named(self):
        result, _ = self.step(confirm="maybe")
        self.assert_status(result, harness.TROUBLE)
        self.assertIn("confirm", result.stderr)


class Tools(harness.Scenario):
    """The steps that get the tools, against a folder that stands for GitHub's releases."""

    def setUp(self):
        super().setUp()
        harness.require("curl", "shasum")
        version = (harness.ROOT / "VERSION").read_text().strip()
        self.tag = f"v{version}"
        system = "apple-darwin" if harness.DARWIN else "unknown-linux-gnu"
        top = f"envrace-{version}-{platform.machine().replace('arm64', 'aarch64')}-{system}"
        releases = self.folder / "someone" / "envrace" / "releases" / "download" / self.tag
        (releases / top / "bin").mkdir(parents=True)
        shutil.copy(harness.ENVRACE, releases / top / "bin")
        self.archive = releases / f"{top}.tar.gz"
        self.call(["sh", "-ec", 'tar -czf "$0.tar.gz" "$0"; shasum -a 256 "$0.tar.gz" >"$1"', top,
                   f"{self.archive}.sha256"], cwd=releases, check=True)
        self.installed = self.folder / "envrace-tools" / "bin" / "envrace"

    def step(self, name, ref="", **variables):
        outputs = self.folder / "outputs"
        outputs.write_text("")
        result = self.call([STEP.with_name("action-install.sh"), name], env={
            "RUNNER_TEMP": self.folder, "GITHUB_OUTPUT": outputs, "ACTION_REF": ref,
            "GITHUB_SERVER_URL": self.folder.as_uri(), "ACTION_REPOSITORY": "someone/envrace",
            **variables})
        return result.status, outputs.read_text()

    def test_a_tag_takes_its_release(self):
        self.assertEqual(self.step("release", self.tag), (0, ""))
        self.assertEqual(self.installed.read_bytes(), harness.ENVRACE.read_bytes())

    def test_a_branch_or_a_missing_release_asks_for_the_cache(self):
        status, outputs = self.step("release", "main")
        self.assertRegex(outputs, r"^cache-key=envrace-\S+-[0-9a-f]{64}\n$")
        self.archive.unlink()
        self.assertEqual(self.step("release", self.tag), (0, outputs))
        self.assertEqual((status, self.installed.exists()), (0, False))

    def test_a_damaged_release_is_not_used(self):
        self.archive.write_bytes(self.archive.read_bytes() + b"\0")
        self.assertEqual(self.step("release", self.tag), (harness.TROUBLE, ""))
        self.assertFalse(self.installed.exists())

    def test_only_an_empty_cache_starts_a_build(self):
        make = self.folder / "bin" / "make"
        make.parent.mkdir()
        make.write_text('#!/bin/sh\necho "$@" >>"$GITHUB_OUTPUT"\n')
        make.chmod(0o755)
        path = f"{make.parent}{os.pathsep}{os.environ['PATH']}"
        _, asked = self.step("build", PATH=path)
        self.assertIn(f"install prefix={self.installed.parents[1]} ", asked)
        self.step("release", self.tag)
        self.assertEqual(self.step("build", PATH=path), (0, ""))
