"""The archives of `make release`, on systems that have nothing but an old glibc.

`make check-release` builds them and runs this.
"""
import os
import re
import shutil
import tarfile
from pathlib import Path

import harness
from reported import SOURCE

VERSION = (harness.ROOT / "VERSION").read_text().strip()
OLD_GLIBC = Path.home() / ".cache" / "envrace" / "glibc-2.28"
CPUS = ("x86_64", "aarch64")


def sysroot(cpu):
    return OLD_GLIBC / f"{cpu}-conda-linux-gnu" / "sysroot"


def binstall(key, cpu, program=""):
    """The value of KEY in the crate's metadata for cargo-binstall, filled in."""
    template = re.search(f'(?m)^{key} = "(.*)"', (harness.ROOT / "Cargo.toml").read_text())[1]
    values = {"repo": "", "version": VERSION, "target": f"{cpu}-unknown-linux-gnu", "bin": program}
    return re.sub(r"{ (\w+) }", lambda name: values[name[1]], template)


class ReleaseTrials:
    def unpack(self, cpu):
        archive = Path(os.environ["RELEASE_ARCHIVES"]) / Path(binstall("pkg-url", cpu)).name
        self.call(["shasum", "-a", "256", "--check", f"{archive}.sha256"], cwd=archive.parent,
                  check=True)
        with tarfile.open(archive) as tarball:
            tarball.extractall(self.folder)
        return self.folder / archive.name.removesuffix(".tar.gz")

    def test_needs_only_old_glibc_and_has_its_licences(self):
        for cpu in CPUS:
            top = self.unpack(cpu)
            programs = [self.folder / binstall("bin-dir", cpu, name)
                        for name in ("envrace", "envrace-report", "cargo-envrace")]
            for path in (*programs, top / "lib" / "libenvrace.so"):
                self.assertTrue(path.is_file() and not path.is_symlink(), path)
                needs = self.call(["readelf", "--dynamic", "--version-info", path]).stdout
                for library in re.findall(r"Shared library: \[(.*)\]", needs):
                    self.assertRegex(library, r"^(libc|libm|libdl|libpthread|ld-linux.*)\.so")
                self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))), 28)
            self.assertLessEqual(
                {"libdw", "libelf", "libiberty", "libjansson", "zlib1g", "liblzma", "libbz2",
                 "LGPL-3", "README"}, set(os.listdir(top / "share/doc/envrace/licences")))

    def check_in_bare_tree(self, tree):
        """A lone program, as cargo-binstall leaves it, settles a Rust suite's race."""
        harness.require("bwrap", "rustc")
        work = self.folder / "work"
        work.mkdir()
        shutil.copy(self.unpack("x86_64") / "bin" / "envrace", work)
        libgcc = Path(os.environ["RELEASE_BARE_TREE"]) / "lib/x86_64-linux-gnu/libgcc_s.so.1"
        shutil.copy(libgcc, work)
        old = sysroot("x86_64")
        harness.compile_to(work / "suite", harness.SUBJECTS / SOURCE, flags=[
            f"-Clink-args=--sysroot={old} -B{old}/usr/lib64 -L{old}/lib64 -L{work}"])
        inside = ["bwrap", "--clearenv", "--setenv", "LD_LIBRARY_PATH", "/work", "--proc", "/proc",
                  "--dev", "/dev", "--tmpfs", "/tmp", "--bind", work, "/work", "--chdir", "/work"]
        for name in ("lib", "lib64", "usr"):
            inside += ["--ro-bind", tree / name, f"/{name}"]

        doctor = self.call([*inside, "./envrace", "doctor"], check=True).stdout
        for topic in ("recording", "locks", "libc's reads", "own unwinder", "symbols"):
            self.assertRegex(doctor, f"ok +{topic}")
        result = self.call([*inside, "./envrace", "./suite", "--test-threads=1"])
        self.assert_status(result, harness.RACES)
        self.assertRegex(result.stdout, r"(?s)APP_SOCKET.*confirmed.*suite\.rs:\d+")
        return doctor

    def test_works_in_a_bare_debian(self):
        self.assertIn("2.31", self.check_in_bare_tree(Path(os.environ["RELEASE_BARE_TREE"])))

    def test_works_on_the_oldest_glibc(self):
        self.assertIn("2.28", self.check_in_bare_tree(sysroot("x86_64")))

    def test_aarch64_records_and_reports_under_qemu(self):
        harness.require("qemu-aarch64", "aarch64-linux-gnu-gcc")
        top, old = self.unpack("aarch64"), sysroot("aarch64")
        program = harness.compile_to(
            self.folder / "race", harness.SUBJECTS / "cases" / "race_reused_lock_address.c",
            compiler="aarch64-linux-gnu-gcc",
            flags=[f"--sysroot={old}", f"-B{old}/usr/lib64", f"-L{old}/lib64"])
        qemu = ["qemu-aarch64", "-L", old]
        self.call([*qemu, "-E", f"LD_PRELOAD={top}/lib/libenvrace.so", program], check=True)
        result = self.call([*qemu, top / "bin" / "envrace-report", "trace.bin"])
        self.assert_status(result, harness.RACES)
        self.assertRegex(result.stdout, r"(?s)APP_MODE.*race_reused_lock_address\.c:\d+")


if "RELEASE_ARCHIVES" in os.environ:
    class Archive(ReleaseTrials, harness.Scenario):
        pass
