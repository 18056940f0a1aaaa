//! `pre_exec` makes std use fork and execvp in place of posix_spawn.
use std::{env, os::unix::process::CommandExt, process::Command};
#[test]
fn parent() {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "child"]);
    assert!(unsafe { command.pre_exec(|| Ok(())) }.status().unwrap().success());
}
#[test]
fn child() {}
