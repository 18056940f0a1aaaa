// Tests leave APP_ variables set, and each begins by removing all that it finds.
use std::{env, sync::Mutex};
static ENV_LOCK: Mutex<()> = Mutex::new(());
#[inline(never)]
fn sweep() {
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("APP_")) {
        env::remove_var(name);
    }
    env::set_var("SWEPT", "1");
}
#[test]
fn a_goes_offline() {
    let _guard = ENV_LOCK.lock().unwrap();
    sweep();
    env::set_var("APP_OFFLINE", "1");
}
#[test]
fn b_is_online() {
    let _guard = ENV_LOCK.lock().unwrap();
    sweep();
    assert!(env::var_os("APP_OFFLINE").is_none());
}
#[test]
fn c_is_online() {
    let _guard = ENV_LOCK.lock().unwrap();
    sweep();
    assert!(env::var_os("APP_OFFLINE").is_none());
}
