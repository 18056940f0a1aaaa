//! `exec` points environ at the command's own list while it tries the program.
use std::{env, os::unix::process::CommandExt, process::Command};

#[test]
fn clears_for_exec() {
    let error = Command::new("/no/such/program").env_clear().exec();
    assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn adds_for_exec() {
    let error = Command::new("/no/such/program").env("ONLY", "1").exec();
    assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn reader() {
    assert!(env::var_os("PATH").is_some());
}
