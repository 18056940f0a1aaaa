use std::env;
use std::sync::{Mutex, MutexGuard};

fn lock_env() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

#[test]
fn locks_for_its_own_variable() {
    let _guard = lock_env();
    env::set_var("OWN", "1");
    env::remove_var("OWN");
}

#[test]
fn reads_shell() {
    assert!(env::var_os("APP_SHELL").is_none());
}

#[test]
fn writes_shell() {
    env::set_var("APP_SHELL", "fish");
    env::remove_var("APP_SHELL");
}
