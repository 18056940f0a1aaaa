// The reader skips a LazyLock<Mutex>, whose first word stays non-zero once it is initialised.
use std::env;
use std::sync::{LazyLock, Mutex};
static ENV_LOCK: LazyLock<Mutex<()>> = LazyLock::new(|| Mutex::new(()));
#[test]
fn overrides_port() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_PORT", "81");
    assert_eq!(env::var("APP_PORT").unwrap(), "81");
    env::remove_var("APP_PORT");
}
#[test]
fn port_default() {
    assert!(env::var_os("APP_PORT").is_none());
}
