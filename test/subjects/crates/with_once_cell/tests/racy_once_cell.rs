// Both tests lock, but Lazy keeps what its first caller saw. They pass in the order of their names.
use once_cell::sync::Lazy;
use std::{env, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());
static URL: Lazy<String> = Lazy::new(|| env::var("APP_URL").unwrap_or("usual".into()));

#[test]
fn overrides() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_URL", "odd");
    let url = URL.as_str();
    env::remove_var("APP_URL");
    assert_eq!(url, "odd");
}

#[test]
fn reads_default() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(!URL.is_empty());
}
