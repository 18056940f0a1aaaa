//! With `half`, the recorded reader takes the lock and a new one does not. With `fixed`, both do.
use std::{env, sync::Mutex};
static LOCK: Mutex<()> = Mutex::new(());
#[test]
fn sets() {
    let _guard = LOCK.lock();
    env::set_var("APP_MODE", "x");
    env::remove_var("APP_MODE");
}
#[test]
fn reads_a() {
    #[cfg(any(half, fixed))]
    let _guard = LOCK.lock();
    assert!(env::var("APP_MODE").is_err());
}
#[cfg(any(half, fixed))]
#[test]
fn reads_b() {
    #[cfg(fixed)]
    let _guard = LOCK.lock();
    assert!(env::var("APP_MODE").is_err());
}
