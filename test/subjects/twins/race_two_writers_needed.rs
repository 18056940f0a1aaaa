// The reader fails only while two other tests both have their variable set.
use std::env;
#[test]
fn flags_agree() {
    let quiet = env::var_os("APP_QUIET").is_some();
    let verbose = env::var_os("APP_VERBOSE").is_some();
    assert!(!(quiet && verbose));
}
#[test]
fn is_quiet() {
    env::set_var("APP_QUIET", "1");
    env::remove_var("APP_QUIET");
}
#[test]
fn is_verbose() {
    env::set_var("APP_VERBOSE", "1");
    env::remove_var("APP_VERBOSE");
}
