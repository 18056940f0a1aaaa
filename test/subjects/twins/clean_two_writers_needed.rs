// Two writers and the reader of both their variables share a lock.
use std::env;
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
#[test]
fn flags_agree() {
    let _guard = ENV_LOCK.lock().unwrap();
    let quiet = env::var_os("APP_QUIET").is_some();
    let verbose = env::var_os("APP_VERBOSE").is_some();
    assert!(!(quiet && verbose));
}
#[test]
fn is_quiet() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_QUIET", "1");
    env::remove_var("APP_QUIET");
}
#[test]
fn is_verbose() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_VERBOSE", "1");
    env::remove_var("APP_VERBOSE");
}
