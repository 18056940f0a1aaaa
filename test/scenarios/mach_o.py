"""Real arm64 Mach-O Rust programs and the real macOS library, run on Linux by a small loader."""
import functools
import hashlib
import shutil
import sys
from pathlib import Path

import harness

TARGET = "aarch64-apple-darwin"
RUST = Path.home() / ".cache" / "envrace" / "rust-macos"
LOADER = harness.BUILD / "macos" / "loader" / "loader"
SDK = LOADER.with_name("sdk")
ENVRACE = LOADER.with_name("envrace")
LIBRARY = harness.BUILD / "macos" / "arm64" / "libenvrace.dylib"
QEMU = ["qemu-aarch64", "-cpu", "max,pauth-impdef=on,sve=off"]
LINKER = ["-Clinker=rust-lld", "-Clinker-flavor=ld64.lld", "-Csplit-debuginfo=off"]
BUILD_TIME_LIMIT = 800

CARGO = RUST / "bin" / "cargo"
CARGO_ENV = {"RUSTC": RUST / "bin" / "rustc", "SDKROOT": SDK, "CARGO_BUILD_TARGET": TARGET,
             "RUSTFLAGS": " ".join(LINKER), "CARGO_PROFILE_DEV_DEBUG": "false",
             "CARGO_TARGET_DIR": harness.CACHE / "target-macos"}


@functools.cache
def prepare():
    """Build the loader, the library, and an SDK that holds zig's stub of libSystem."""
    if sys.platform != "linux":
        harness.skip("a Mac needs no loader")
    harness.require("zig", QEMU[0], "aarch64-linux-gnu-gcc", RUST / "lib/rustlib" / TARGET)
    with harness.locked("macos"):
        harness.call(["make", "-s", f"BUILD={harness.BUILD}", "macos-loader"], check=True,
                     cwd=harness.ROOT, timeout=BUILD_TIME_LIMIT)
        if not SDK.exists():
            zig = Path(shutil.which("zig")).resolve()
            stub = next(path for top in zig.parents[:2] for folder in ("lib", "lib/zig")
                        if (path := top / folder / "libc/darwin/libSystem.tbd").exists())
            (SDK / "usr/lib").mkdir(parents=True)
            for name in "System", "c", "m", "iconv":
                shutil.copy(stub, SDK / f"usr/lib/lib{name}.tbd")


def build(source, profile="debug", *, flags=()):
    """As harness.build, for a Rust test."""
    source = harness.SUBJECTS / source
    digest = hashlib.sha256(repr(flags).encode() + source.read_bytes()).hexdigest()[:10]
    name = f"{source.stem}-{TARGET}-{profile}-{digest}"
    binary = harness.CACHE / name / source.stem
    with harness.locked(name):
        if not binary.exists():
            binary.parent.mkdir(exist_ok=True)
            harness.call([RUST / "bin/rustc", "--edition=2021", "--test", f"--target={TARGET}",
                          *LINKER, *(["-O"] if profile == "release" else []), *flags, source,
                          "-o", binary], env={"SDKROOT": SDK}, check=True)
    return binary


class Scenario(harness.Scenario):
    """Records and settles as on a Mac. The first word that `record` gets is a Mach-O program."""

    def setUp(self):
        super().setUp()
        prepare()

    def record(self, command, *, env=None, **options):
        return self.call([*QEMU, LOADER, command[0], *command],
                         env={"DYLD_INSERT_LIBRARIES": LIBRARY, **(env or {})}, **options)

    def envrace_run(self, command, *arguments, env=None, **options):
        options["env"] = {"ENVRACE_LIBRARY": LIBRARY, **(env or {})}
        return self._json_report([ENVRACE, "run"], [*arguments, "--", *command], options)

    def replay(self, finding_id, command, *arguments, env=None, **options):
        return self.call([ENVRACE, "replay", *arguments, finding_id, "--", *command],
                         env={"ENVRACE_LIBRARY": LIBRARY, **(env or {})}, **options)


if harness.DARWIN:
    build, Scenario = harness.build, harness.Scenario  # noqa: F811
