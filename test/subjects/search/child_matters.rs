// A test reads a variable to no purpose, and then starts a shell that depends on it.
use std::{env, process::Command};
#[test]
fn a_starts_a_shell() {
    std::hint::black_box(env::var_os("APP_MODE"));
    let shell = Command::new("sh").args(["-c", "test -z \"$APP_MODE\""]).status();
    assert!(shell.unwrap().success());
}
#[test]
fn b_sets() {
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
