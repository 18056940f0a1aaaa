// A shell, which never calls getenv, depends on a variable that another test sets for a moment.
use std::{env, process::Command};
#[test]
fn overrides_mode() {
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
#[test]
fn runs_script() {
    let child = Command::new("sh").args(["-c", "test -z \"$APP_MODE\""]).output().unwrap();
    assert!(child.status.success());
}
