// PATH is replaced, and searched for a child, under one lock.
use std::{env, process::Command};
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
#[test]
fn empties_path() {
    let _guard = ENV_LOCK.lock().unwrap();
    let old = env::var_os("PATH").unwrap();
    env::set_var("PATH", "/nonexistent");
    assert_eq!(env::var("PATH").unwrap(), "/nonexistent");
    env::set_var("PATH", old);
}
#[test]
fn runs_true() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(Command::new("true").output().unwrap().status.success());
}
