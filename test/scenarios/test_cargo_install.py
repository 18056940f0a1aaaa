"""A team's first hour: `cargo install`, `envrace init`, a gate that passes, and a new race."""
import os
import re
import shutil

import harness
from example import Example
from harness import CLEAN, RACES

BUILD_LIMIT = 600
CRATE = ("COPYING", "Cargo.lock", "Cargo.toml", "Makefile", "VERSION", "include", "lib", "mk",
         "packaging", "tools")

NEW_RACE = """
#[test]
fn sets_the_mode() {
    std::env::set_var("APP_MODE", "fast");
    std::env::remove_var("APP_MODE");
}

#[test]
fn reads_the_mode() {
    assert!(std::env::var_os("APP_MODE").is_none());
}
"""


class CargoInstall(Example):
    def setUp(self):
        harness.Scenario.setUp(self)
        harness.require("cargo", "git", "make")
        self.home = self.folder / "cargo home"
        self.root = self.folder / "installed"
        # The build reads the Action's name off a URL that looks like GitHub's.
        self.origin = self.folder / "github.com" / "someone" / "envrace"
        self.origin.mkdir(parents=True)
        self.call(["cp", "-R", *(harness.ROOT / name for name in CRATE), self.origin], check=True)
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
            self.call(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid",
                       *command], cwd=self.origin, check=True)

    def install(self, **variables):
        return self.call(["cargo", "install", "--git", self.origin.as_uri(), "cargo-envrace",
                          "--root", self.root], timeout=BUILD_LIMIT,
                         env={"CARGO_HOME": self.home, "CFLAGS": "-O0", **variables})

    def test_from_install_to_a_gate_that_trips(self):
        self.assert_status(self.install(), 0)
        shutil.rmtree(self.home)
        shutil.rmtree(self.origin)
        project = self.folder / "project"
        self.copy_example(project)
        cache = self.folder / "cache"

        def shell(line, status, **variables):
            path = f"{self.root / 'bin'}{os.pathsep}{os.environ['PATH']}"
            result = self.call(["sh", "-c", line], cwd=project,
                               env={"PATH": path, "XDG_CACHE_HOME": cache, **variables})
            self.assert_status(result, status)
            return result.stdout

        shell("git init && cargo envrace init", CLEAN)
        workflow = (project / ".github" / "workflows" / "envrace.yml").read_text()
        self.assertRegex(workflow, "uses: someone/envrace@[0-9a-f]{40}\n")
        gate = "envrace run -- " + re.search(r'command: "(.*)"', workflow)[1]
        shell(gate, CLEAN)

        with open(project / "src" / "lib.rs", "a") as source:
            source.write(NEW_RACE)
        self.assertIn("APP_MODE", shell(gate, RACES))
        self.assertIn("APP_MODE", shell("envrace-report", RACES))

        shell(f"rm trace.bin; {harness.PRELOAD}=$(envrace --library) cargo test; envrace-report",
              RACES)

        [library] = cache.glob(f"envrace/*/{harness.LIBRARY.name}")
        library.write_bytes(library.read_bytes()[:1000])
        self.assertIn(str(library), shell("cargo envrace doctor", CLEAN))
        shell("cargo envrace --no-confirm test", RACES, XDG_CACHE_HOME=library)

    def test_missing_library_is_named_by_its_package(self):
        (self.folder / "jansson.h").write_text("#include <no/such/header.h>\n")
        result = self.install(CPATH=self.folder)
        self.assertNotEqual(result.status, 0)
        self.assertRegex(result.stderr, r"be built: install these with .*: \S*jansson\S*\n")

    def test_crate_has_the_projects_version(self):
        version = (harness.ROOT / "VERSION").read_text().strip()
        for name in ("Cargo.toml", "Cargo.lock"):
            self.assertIn(f'\nversion = "{version}"\n', (harness.ROOT / name).read_text())
