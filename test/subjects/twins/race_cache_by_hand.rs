// A cache with no Once in it keeps what its first caller found.
use std::{env, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());
static CACHE: Mutex<Option<String>> = Mutex::new(None);

#[inline(never)]
fn root() -> String {
    let mut cache = CACHE.lock().unwrap();
    cache.get_or_insert_with(|| env::var("APP_ROOT").unwrap_or("/".into())).clone()
}

#[test]
fn a_overrides() {
    let _held = ENV_LOCK.lock();
    env::set_var("APP_ROOT", "/elsewhere");
    let root = root();
    env::remove_var("APP_ROOT");
    assert_eq!(root, "/elsewhere");
}

#[test]
fn b_is_absolute() {
    let _held = ENV_LOCK.lock();
    assert!(root().starts_with('/'));
}
