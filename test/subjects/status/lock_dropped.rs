//! Every access holds the lock, but the change outlasts it, which only a rerun shows.
use std::{env, sync::Mutex};
static LOCK: Mutex<()> = Mutex::new(());
#[test]
fn sets() {
    let guard = LOCK.lock();
    env::set_var("APP_MODE", "x");
    drop(guard);
    let _guard = LOCK.lock();
    env::remove_var("APP_MODE");
}
#[test]
fn reads() {
    let _guard = LOCK.lock();
    assert!(env::var("APP_MODE").is_err());
}
