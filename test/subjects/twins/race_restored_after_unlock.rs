// Fields drop in order, so this guard unlocks first and cleans up afterwards.
use std::env;
use std::sync::{Mutex, MutexGuard};
static ENV_LOCK: Mutex<()> = Mutex::new(());
struct Unset(&'static str);
impl Drop for Unset {
    fn drop(&mut self) {
        env::remove_var(self.0);
    }
}
struct Scope {
    _lock: MutexGuard<'static, ()>,
    _unset: Unset,
}
fn with_var(name: &'static str, value: &str) -> Scope {
    let lock = ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner());
    env::set_var(name, value);
    Scope { _lock: lock, _unset: Unset(name) }
}
#[test]
fn editor_is_ed() {
    let _scope = with_var("APP_EDITOR", "ed");
    assert_eq!(env::var("APP_EDITOR").unwrap(), "ed");
}
#[test]
fn editor_is_vi() {
    let _scope = with_var("APP_EDITOR", "vi");
    assert_eq!(env::var("APP_EDITOR").unwrap(), "vi");
}
