//! Optimised for Apple's arm64, these statics lose their symbols to one `__MergedGlobals`.
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{env, hint::black_box, sync::RwLock};

static ENV_RWLOCK: RwLock<()> = RwLock::new(());
static BYTES_SEEN: AtomicU64 = AtomicU64::new(0);

#[test]
fn writes_locked() {
    let _guard = ENV_RWLOCK.write().unwrap();
    env::set_var("APP_MODE", "fast");
    black_box(BYTES_SEEN.fetch_add(1000, Relaxed));
    env::remove_var("APP_MODE");
}

#[test]
fn reads_locked() {
    let _guard = ENV_RWLOCK.read().unwrap();
    black_box(BYTES_SEEN.fetch_add(1000, Relaxed));
    assert!(env::var_os("APP_MODE").is_none());
}

#[test]
fn reads_unlocked() {
    assert!(env::var_os("APP_MODE").is_none());
}
