"""`make deps`, against stand-ins for the package managers."""
import shutil

import harness

SCRIPT = harness.ROOT / "packaging" / "deps.sh"


class Deps(harness.Scenario):
    def machine(self, *programs, header_missing="", user=1000):
        """A PATH on which PROGRAMS only log their arguments, and cc lacks one header."""
        self.bin = self.folder / "bin"
        shutil.rmtree(self.bin, ignore_errors=True)
        self.bin.mkdir()
        self.log = self.folder / "log"
        self.log.write_text("")
        for name in ("tr", "env", "grep", "make", "uname"):
            (self.bin / name).symlink_to(shutil.which(name))
        bodies = {name: f'echo "{name} $*" >>"{self.log}"' for name in programs}
        bodies.update(id=f"echo {user}", cc=f"! grep -q '<{header_missing}>'")
        for name, body in bodies.items():
            (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
            (self.bin / name).chmod(0o755)

    def deps(self, *groups):
        return self.call([SCRIPT, *groups], env={"PATH": self.bin, "HOME": self.folder})

    def test_complete_machine_is_left_alone(self):
        self.machine("apt-get", "sudo", "cargo")
        self.assert_status(self.deps("build", "demo"), 0)
        self.assertEqual(self.log.read_text(), "")

    def test_only_the_missing_package_is_installed(self):
        for manager, line in (("apt-get", "sudo env .* apt-get .*-recommends libjansson-dev"),
                              ("dnf", "sudo dnf install -y jansson-devel"),
                              ("apk", "sudo apk add jansson-dev"),
                              ("brew", "brew install jansson")):
            self.machine(manager, "sudo", "cargo", header_missing="jansson.h")
            self.assert_status(self.deps("build", "demo"), 0)
            self.assertRegex(self.log.read_text().splitlines()[-1], f"^{line}$")

    def test_root_needs_no_sudo(self):
        self.machine("dnf", "sudo", header_missing="jansson.h", user=0)
        self.assert_status(self.deps("build"), 0)
        self.assertEqual(self.log.read_text(), "dnf install -y jansson-devel\n")

    def test_without_sudo_the_command_is_given(self):
        self.machine("dnf", header_missing="jansson.h")
        result = self.deps("build")
        self.assert_status(result, 1)
        self.assertIn("dnf install -y jansson-devel", result.stderr)

    def test_rust_is_installed_only_where_there_is_none(self):
        self.machine("dnf", "rustup", user=0)
        self.deps("demo")
        self.assertEqual(self.log.read_text(), "")
        self.machine("dnf", user=0)
        self.deps("demo")
        self.assertEqual(self.log.read_text(), "dnf install -y cargo\n")

    def test_missing_packages_can_be_only_named(self):
        self.machine("dnf", header_missing="jansson.h")
        self.assertEqual(self.deps("--missing", "build").stdout,
                         "install these with dnf: jansson-devel\n")
        self.assertEqual(self.log.read_text(), "")

    def test_old_rust_comes_from_conda_forge_or_else_from_rustup(self):
        for client, line in (("micromamba", r"micromamba create .*/rust-1\.70 .* rust=1\.70 "),
                             ("rustup", r"rustup toolchain install 1\.70 ")):
            self.machine("dnf", "rustup", client, "ln", "mkdir", user=0)
            self.assert_status(self.deps("check"), 0)
            self.assertRegex(self.log.read_text(), line)
        self.assertIn("what needs zig is skipped", self.deps("check").stderr)

    def test_what_tests_and_lint_both_need_is_installed_once_for_either(self):
        for groups in (["check"], ["lint"], ["check", "lint"]):
            self.machine("dnf", "micromamba", "ln", "mkdir", user=0)
            self.assert_status(self.deps(*groups), 0)
            self.assertEqual(self.log.read_text().count("conda-forge actionlint"), 1, groups)
