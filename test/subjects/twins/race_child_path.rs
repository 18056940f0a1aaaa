// One test replaces PATH for a moment while another starts a program found through it.
use std::{env, process::Command};
#[test]
fn empties_path() {
    let old = env::var_os("PATH").unwrap();
    env::set_var("PATH", "/nonexistent");
    assert_eq!(env::var("PATH").unwrap(), "/nonexistent");
    env::set_var("PATH", old);
}
#[test]
fn runs_true() {
    assert!(Command::new("true").output().unwrap().status.success());
}
