// The writer holds only the read side of parking_lot's RwLock.
use parking_lot::RwLock;
use std::env;

static ENV_LOCK: RwLock<()> = RwLock::new(());

#[test]
fn overrides() {
    let _guard = ENV_LOCK.read();
    env::set_var("APP_URL", "odd");
    assert_eq!(env::var("APP_URL").unwrap(), "odd");
    env::remove_var("APP_URL");
}

#[test]
fn reads_default() {
    let _guard = ENV_LOCK.read();
    assert!(env::var_os("APP_URL").is_none());
}
