// A thread writes some time after its test has dropped the lock and ended.
use std::{env, thread, time::Duration};
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
#[test]
fn begins_refresh() {
    let _guard = ENV_LOCK.lock().unwrap();
    thread::spawn(|| {
        thread::sleep(Duration::from_millis(5));
        env::set_var("APP_MODE", "odd");
        env::remove_var("APP_MODE");
    });
}
#[test]
fn mode_default() {
    thread::sleep(Duration::from_millis(100));
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(env::var("APP_MODE").is_err());
}
