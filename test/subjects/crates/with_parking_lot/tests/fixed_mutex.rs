// Both tests hold parking_lot's mutex.
use parking_lot::Mutex;
use std::env;

static ENV_LOCK: Mutex<()> = Mutex::new(());

#[test]
fn overrides() {
    let _guard = ENV_LOCK.lock();
    env::set_var("APP_URL", "odd");
    assert_eq!(env::var("APP_URL").unwrap(), "odd");
    env::remove_var("APP_URL");
}

#[test]
fn reads_default() {
    let _guard = ENV_LOCK.lock();
    assert!(env::var_os("APP_URL").is_none());
}
