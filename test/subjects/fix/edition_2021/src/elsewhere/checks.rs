use std::{env, process::Command};

#[test]
fn child_has_no_proxy() {
    let child = Command::new("printenv").arg("PROXY").output().unwrap();
    assert!(child.stdout.is_empty());
}

#[test]
fn sets_proxy() {
    env::set_var("PROXY", "on");
    env::remove_var("PROXY");
}
