"""The programs that the benchmarks run. Each is built once and kept in the work folder."""
import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUST_TSAN = ("-Zsanitizer=thread", "-Cunsafe-allow-abi-mismatch=sanitizer")
CRATE, CRATE_VERSION = "semver", "1.0.23"

LOCK = "static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());\n"
HOLD = "let _held = ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner());"
BOXES = ("".join(f"static BOX_{i}: std::sync::OnceLock<Box<u64>> = std::sync::OnceLock::new();\n"
                 for i in range(4))
         + "fn fill() { for b in [&BOX_0, &BOX_1, &BOX_2, &BOX_3] {"
           " b.get_or_init(Box::default); } }\n")


def locking_suite(statics=""):
    """500 tests that only lock, set, read and remove. STATICS names what else there is."""
    count, size = {"one": (1, 1 << 20), "many": (16384, 64)}.get(statics, (0, 0))
    start = "fill(); " if statics == "boxes" else ""
    text = LOCK + "".join(f"#[used] static mut DATA_{i}: [u32; {size // 4}] = [1; {size // 4}];\n"
                          for i in range(count))
    return text + (BOXES if start else "") + "".join(
        f'#[test] fn test_{i:03}() {{ {start}{HOLD} std::env::set_var("SETTING", "{i}");'
        f' assert_eq!(std::env::var("SETTING").unwrap(), "{i}");'
        ' std::env::remove_var("SETTING"); }\n' for i in range(500))


def reading_suite(tests):
    """All tests read one variable, and a tenth write it. The last can dump the memory map."""
    write = 'std::env::set_var("SETTING", "{}"); read(); std::env::remove_var("SETTING");'
    return ('fn read() { std::hint::black_box(std::env::var_os("SETTING")); }\n'
            + "".join(f"#[test] fn test_{i:05}() {{ {'read();' if i % 10 else write.format(i)} }}\n"
                      for i in range(tests - 1))
            + '#[test] fn zz_last() { read(); if let Ok(to) = std::env::var("MAP_FILE") {'
              ' std::fs::write(to, std::fs::read("/proc/self/smaps").unwrap()).unwrap() } }\n')


def write_if_changed(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


class Subjects:
    def __init__(self, folder, environment):
        self.folder = folder
        self.environment = environment

    def run(self, *command, cwd=None, **changes):
        result = subprocess.run(command, cwd=cwd, env={**self.environment, **changes}, text=True,
                                capture_output=True, check=False)
        if result.returncode != 0:
            raise RuntimeError(f"{' '.join(map(str, command))[:200]} failed:\n{result.stderr}")
        return result.stdout

    def compiled(self, compiler, source, *flags, **changes):
        digest = hashlib.sha256(repr(flags).encode() + source.read_bytes()).hexdigest()[:8]
        binary = self.folder / f"{source.stem}-{digest}"
        if not binary.exists():
            self.run(compiler, *flags, source, "-o", binary, **changes)
        return binary

    def c(self, name, *flags):
        return self.compiled("cc", HERE / f"{name}.c", "-O2", "-g", "-D_GNU_SOURCE", "-pthread",
                             *flags)

    def rust(self, name, text, tsan=False):
        source = self.folder / f"{name}.rs"
        write_if_changed(source, text)
        return self.compiled("rustc", source, "--edition=2021", "--test", "-g",
                             *(RUST_TSAN if tsan else ()), RUSTC_BOOTSTRAP=str(int(tsan)))

    def package(self, name, dependencies, files):
        folder = self.folder / name
        manifest = (f'[package]\nname = "{name}"\nversion = "0.0.0"\nedition = "2021"\n'
                    f"[workspace]\n[dev-dependencies]\n{dependencies}\n")
        for path, text in {"Cargo.toml": manifest, **files}.items():
            write_if_changed(folder / path, text)
        return folder

    def real_crate(self):
        folder = self.folder / CRATE
        if not folder.exists():
            user = self.package("fetch", f'{CRATE} = "={CRATE_VERSION}"', {"src/lib.rs": ""})
            packages = json.loads(self.run("cargo", "metadata", "--format-version=1", cwd=user))
            manifest = next(p["manifest_path"] for p in packages["packages"] if p["name"] == CRATE)
            shutil.copytree(Path(manifest).parent, folder)
            with open(folder / "Cargo.toml", "a") as file:
                file.write("\n[workspace]\n")
        self.run("cargo", "test", "--no-run", cwd=folder)
        return folder

    def debug_bytes(self, binary):
        sections = self.run("size", "-A", binary)
        return sum(map(int, re.findall(r"(?m)^\.debug_\w+\s+(\d+)", sections)))

    def heavy_objects(self, debug_bytes):
        """Object files that link to a program with that much debug information."""
        main, unit = (self.compiled("c++", HERE / f"heavy_{part}.cc", "-g", "-c")
                      for part in ("main", "unit"))
        probe, sizes = self.folder / "probe", []
        for copies in (1, 2):
            self.run("c++", main, *[unit] * copies, "-pthread", "-o", probe)
            sizes.append(self.debug_bytes(probe))
        return [main, *[unit] * (debug_bytes // (sizes[1] - sizes[0]) + 1)]
