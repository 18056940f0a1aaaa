"""Installed from the tarball, from git and from the package, with the sources gone."""
import os
import shutil
import tarfile

import harness
from example import CARGO_TEST, Example

VERSION = (harness.ROOT / "VERSION").read_text().strip()
BUILD_LIMIT = 600
UNOPTIMISED = "CFLAGS=-O0 -g"  # half the time; every other test uses the optimised build

# Runs "$@" with private, writable views of the system's folders, which end with it.
PRIVATE_SYSTEM = """
set -e
mount -t tmpfs layers "$LAYERS"
for top in usr etc var; do
    mkdir "$LAYERS/$top" "$LAYERS/$top.work"
    mount -t overlay overlay -o "lowerdir=/$top,upperdir=$LAYERS/$top,workdir=$LAYERS/$top.work" \\
        "/$top"
done
exec "$@"
"""

BARE_COMMANDS = """
rm -rf "$SOURCE" trace.bin bare.json run.json
LD_PRELOAD=libenvrace.so cargo test --offline
envrace-report --format json --output bare.json trace.bin || test $? = 66
cargo envrace --format json --output run.json test --offline || test $? = 66
"""


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class Installing(Example):
    def setUp(self):
        super().setUp()
        harness.require("autoconf", "make")
        self.make(harness.ROOT, "dist", f"BUILD={self.folder}/staging", f"DISTDIR={self.folder}")
        self.call(["tar", "-xzf", f"envrace-{VERSION}.tar.gz"], check=True)
        self.source = self.folder / f"envrace-{VERSION}"

    def make(self, folder, *arguments):
        return self.call(["make", "-j2", *arguments], cwd=folder, timeout=BUILD_LIMIT, check=True)

    def assert_bare_commands_work(self, install, uninstall):
        harness.require("unshare")
        (self.folder / "layers").mkdir(exist_ok=True)
        private = ["unshare", "--mount", "sh", "-c", PRIVATE_SYSTEM, "sh"]
        variables = {"LAYERS": self.folder / "layers", "SOURCE": self.source,
                     "LD_LIBRARY_PATH": None}
        if os.geteuid() != 0 or self.call([*private, "true"], env=variables).status != 0:
            harness.skip("installing system-wide needs root and a mount namespace")
        result = self.call([*private, "bash", "-ec", f"{install}\n{BARE_COMMANDS}\n{uninstall}"],
                           env=variables, timeout=BUILD_LIMIT, check=True)
        for name in ("bare.json", "run.json"):
            report = harness.Report(result, self.folder / name)
            self.assertEqual(report.summary(), [("value", "APP_SOCKET")], str(report))


class Tarball(Installing):
    def test_configure_out_of_tree_install_use_and_uninstall(self):
        harness.require("pkg-config")
        prefix, build, stage = (self.folder / name for name in ("prefix", "outside", "the stage"))
        shipped = files_under(self.source)
        build.mkdir()
        self.call([f"../{self.source.name}/configure", f"--prefix={prefix}", UNOPTIMISED],
                  cwd=build, check=True)

        self.make(build, "install", f"DESTDIR={stage}")
        self.assertFalse(prefix.exists())
        staged = files_under(stage / prefix.relative_to("/"))
        self.assertEqual(len(staged), len(files_under(stage)))
        self.assertLessEqual({
            "bin/envrace", "bin/envrace-report", "bin/cargo-envrace", f"lib/{harness.LIBRARY.name}",
            "include/envrace.h", "share/man/man1/envrace.1", "share/man/man1/envrace-report.1",
            "share/bash-completion/completions/envrace", "share/zsh/site-functions/_envrace",
        }, staged)
        self.make(build, "uninstall", f"DESTDIR={stage}")
        self.assertEqual(files_under(stage), set())

        self.assertIn(f"LD_PRELOAD={prefix}/lib/", self.make(build, "install").stdout)
        self.assertEqual(files_under(self.source), shipped, "the build wrote into the sources")
        shutil.rmtree(self.source)
        shutil.rmtree(build)
        self.check_tools(prefix)
        self.check_pkg_config(prefix)

    def check_tools(self, prefix):
        for tool in ("envrace", "envrace-report"):
            self.assertIn(VERSION, self.call([prefix / "bin" / tool, "--version"]).stdout)
        self.call([prefix / "bin" / "envrace", "doctor"], check=True)
        found = self.call([prefix / "bin" / "envrace", *CARGO_TEST])
        self.assert_status(found, harness.RACES)
        self.assertRegex(found.stdout, "APP_SOCKET.*confirmed")

    def check_pkg_config(self, prefix):
        def ask(*options):
            return self.call(["pkg-config", *options, "envrace"], check=True,
                             env={"PKG_CONFIG_PATH": prefix / "lib" / "pkgconfig"}).stdout.split()

        self.assertEqual(ask("--modversion"), [VERSION])
        self.call(["cc", harness.SUBJECTS / "api" / "annotated.c", "-pthread",
                   *ask("--cflags", "--libs")], check=True)
        self.trace.unlink()
        self.call(["./a.out", "parties"], env={harness.PRELOAD: ask("--variable=preload")[0]})
        self.assertEqual(self.report().summary(), [("value", "APP_MODE")])

    def test_tarball_has_one_folder_and_nothing_built(self):
        with tarfile.open(self.folder / f"envrace-{VERSION}.tar.gz") as tarball:
            names = tarball.getnames()
        self.assertEqual({name.split("/")[0] for name in names}, {self.source.name})
        for name in names:
            self.assertNotRegex(name, r"/(target|build|\.git|config\.mk|trace\.bin)$|\.(o|pyc)$")

    def test_configure_names_a_missing_library(self):
        result = self.call(["./configure", "ac_cv_header_jansson_h=no"], cwd=self.source)
        self.assertNotEqual(result.status, 0)
        self.assertRegex(result.stderr, "jansson.*make deps")


class Git(Installing):
    def test_an_install_from_a_clone_and_its_package_each_serve_the_bare_commands(self):
        """One test, so that the two share a build."""
        harness.require("git", "dpkg", "dpkg-shlibdeps")
        origin = self.source.rename(self.folder / "origin")
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"],
                        ["clone", origin.as_uri(), self.source]):
            self.call(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid",
                       *command], cwd=origin, check=True)
        self.assertFalse((self.source / "configure").exists())
        self.make(self.source, "deb", UNOPTIMISED, f"DISTDIR={self.folder}")
        self.assert_bare_commands_work(
            f'make -j2 -C "$SOURCE" install "{UNOPTIMISED}"',
            "make -C origin uninstall; test ! -e /usr/local/lib/libenvrace.so")

        [package] = self.folder.glob(f"envrace_{VERSION}_*.deb")
        depends = self.call(["dpkg-deb", "--field", package, "Depends"], check=True).stdout
        self.assertRegex(depends, "libdw.*libjansson")
        self.assert_bare_commands_work(f"dpkg --install {package.name}",
                                       "dpkg --remove envrace; test ! -e /usr/bin/envrace")
