// Both tests pass through one mutex before they use APP_MODE, and hold it at neither access.
use std::{env, sync::Mutex};
static LOG: Mutex<Vec<&str>> = Mutex::new(Vec::new());
#[test]
fn overrides_mode() {
    LOG.lock().unwrap().push("writer");
    env::set_var("APP_MODE", "odd");
    assert_eq!(env::var("APP_MODE").unwrap(), "odd");
    env::remove_var("APP_MODE");
}
#[test]
fn reads_mode() {
    LOG.lock().unwrap().push("reader");
    assert!(env::var_os("APP_MODE").is_none());
}
