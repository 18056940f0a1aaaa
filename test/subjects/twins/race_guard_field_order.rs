// A struct's fields drop in order, so this guard unlocks before it restores.
use std::{env, sync::{Mutex, MutexGuard}};
static ENV_LOCK: Mutex<()> = Mutex::new(());
struct Restore;
impl Drop for Restore {
    fn drop(&mut self) {
        env::remove_var("APP_MODE");
    }
}
struct Guard {
    _lock: MutexGuard<'static, ()>,
    _restore: Restore,
}
#[test]
fn mode_default() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(env::var("APP_MODE").is_err());
}
#[test]
fn overrides_mode() {
    let _guard = Guard { _lock: ENV_LOCK.lock().unwrap(), _restore: Restore };
    env::set_var("APP_MODE", "odd");
}
