// A counter of running tests goes 0, 1, 0 as a mutex would, and excludes no one.
use std::env;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
static RUNNING: AtomicU32 = AtomicU32::new(0);
#[test]
fn overrides_limit() {
    RUNNING.fetch_add(1, SeqCst);
    env::set_var("APP_LIMIT", "7");
    assert_eq!(env::var("APP_LIMIT").unwrap(), "7");
    env::remove_var("APP_LIMIT");
    RUNNING.fetch_sub(1, SeqCst);
}
#[test]
fn reads_limit() {
    RUNNING.fetch_add(1, SeqCst);
    assert!(env::var_os("APP_LIMIT").is_none());
    RUNNING.fetch_sub(1, SeqCst);
}
