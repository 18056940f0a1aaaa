// Command::env_remove keeps APP_PROXY from the child, whatever the other test does.
use std::{env, process::Command};
fn helper_command() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "helper"]);
    command
}
#[test]
fn overrides_proxy() {
    env::set_var("APP_PROXY", "scratch");
    assert_eq!(env::var("APP_PROXY").unwrap(), "scratch");
    env::remove_var("APP_PROXY");
}
#[test]
fn runs_helper() {
    let child = helper_command().env_remove("APP_PROXY").output().unwrap();
    assert!(child.status.success());
}
#[test]
#[ignore = "started by runs_helper"]
fn helper() {
    assert_ne!(env::var("APP_PROXY").unwrap_or_default(), "scratch");
}
