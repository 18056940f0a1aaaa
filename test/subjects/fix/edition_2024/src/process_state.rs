use std::os::unix::fs::PermissionsExt;
use std::{env, fs, path::Path};

#[cfg(target_os = "linux")]
type Mode = u32;
#[cfg(not(target_os = "linux"))]
type Mode = u16;

unsafe extern "C" {
    fn umask(mask: Mode) -> Mode;
}

#[test]
fn finds_the_manifest() {
    assert!(Path::new("Cargo.toml").exists());
}

#[test]
fn leaves_the_folder() {
    env::set_current_dir("/").unwrap();
}

#[test]
fn makes_a_writable_file() {
    let path = env::temp_dir().join(format!("envrace-mode-{}", std::process::id()));
    let file = fs::File::create(&path).unwrap();
    fs::remove_file(path).unwrap();
    assert_ne!(file.metadata().unwrap().permissions().mode() & 0o200, 0);
}

#[test]
fn tightens_the_umask() {
    unsafe { umask(0o277) };
}
