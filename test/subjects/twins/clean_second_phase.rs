// The writer takes the lock anew for each call of its helper.
use std::{env, sync::Mutex};
static ENV_LOCK: Mutex<()> = Mutex::new(());
fn set_briefly() {
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
#[test]
fn overrides_twice() {
    let guard = ENV_LOCK.lock().unwrap();
    set_briefly();
    drop(guard);
    let _guard = ENV_LOCK.lock().unwrap();
    set_briefly();
}
#[test]
fn reads_mode() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(env::var_os("APP_MODE").is_none());
}
