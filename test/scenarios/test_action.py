"""The GitHub Action's main step, run with the variables that a runner would set."""
import json
import re
from pathlib import Path

import harness
from example import Example

STEP = harness.ROOT / "tools" / "packaging" / "action.sh"
DEFAULTS = dict(re.findall(r"^  (\S+):\n    description: .*\n    default: '?(.*?)'?$",
                           (harness.ROOT / "action.yml").read_text(), re.MULTILINE))


class Action(Example):
    def step(self, **inputs):
        """The step's Result and its outputs."""
        outputs = self.folder / "outputs"
        outputs.write_text("")
        variables = {f"INPUT_{name.upper()}": text for name, text in {**DEFAULTS, **inputs}.items()}
        variables.update(RUNNER_TEMP=self.folder, GITHUB_OUTPUT=outputs,
                         GITHUB_WORKSPACE=self.folder)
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

        self.call([harness.REPORTER, "--write-baseline", "accepted races", reports / "trace.bin"])
        result, _ = self.step(baseline="accepted races", confirm="false")
        self.assert_status(result, 0)
        self.assertNotIn("::error", result.stdout)

    def test_failing_command_fails_the_step(self):
        self.assert_status(self.step(command="(exit 7) | cat")[0], 7)

    def test_bad_input_is_named(self):
        result, _ = self.step(confirm="maybe")
        self.assert_status(result, harness.TROUBLE)
        self.assertIn("confirm", result.stderr)
