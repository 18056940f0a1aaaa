//! Builds the C sources with make, and hands the objects to cargo's linker.
//!
//! `cargo install` keeps nothing but programs, so the preloaded library goes inside them.

use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs, io};

const MAINS: [(&str, &str); 3] = [
    ("cargo-envrace", "envrace"),
    ("envrace", "envrace"),
    ("envrace-report", "envrace-report"),
];

fn main() {
    if let Err(cause) = build() {
        eprintln!("envrace could not be built: {cause}");
        process::exit(1);
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn build() -> io::Result<()> {
    if variable("TARGET") != variable("HOST") {
        return Err(failure("it is built for the machine it runs on; drop --target"));
    }
    let source = PathBuf::from(variable("CARGO_MANIFEST_DIR"));
    let out = PathBuf::from(variable("OUT_DIR"));
    for part in ["Makefile", "VERSION", "include", "lib", "mk", "tools"] {
        println!("cargo:rerun-if-changed={part}");
    }

    // make cannot take paths with spaces, so it gets only relative ones.
    let _ = fs::remove_file(out.join("source"));
    std::os::unix::fs::symlink(&source, out.join("source"))?;
    let made = Command::new("make")
        .args(["-s", "-f", "source/Makefile", "EMBED_LIBRARY=yes", "build/link-arguments"])
        .arg(format!("-j{}", variable("NUM_JOBS")))
        .current_dir(&out)
        .status();
    if !made.is_ok_and(|status| status.success()) {
        return Err(failure(&likely_cause(&source)?));
    }

    for (program, main) in MAINS {
        let object = out.join(format!("build/obj/tools/{main}.o"));
        println!("cargo:rustc-link-arg-bin={program}={}", object.display());
        println!("cargo:rustc-link-arg-bin={program}={}/build/libtools.a", out.display());
        for argument in fs::read_to_string(out.join("build/link-arguments"))?.split_whitespace() {
            println!("cargo:rustc-link-arg-bin={program}={argument}");
        }
    }
    Ok(())
}

fn likely_cause(source: &Path) -> io::Result<String> {
    let script = source.join("packaging/deps.sh");
    let missing = Command::new("sh").arg(script).args(["--missing", "build"]).output()?;
    Ok(match String::from_utf8_lossy(&missing.stdout).trim() {
        "" => "make failed, as shown above".into(),
        advice => advice.into(),
    })
}

fn failure(cause: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Other, cause)
}
