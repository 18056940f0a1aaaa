// The reader waits for the lock if it is taken.
use std::env;
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
#[test]
fn mode_default() {
    let _guard = ENV_LOCK.try_lock().unwrap_or_else(|_| ENV_LOCK.lock().unwrap());
    assert!(env::var("APP_MODE").is_err());
}
#[test]
fn overrides_mode() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
