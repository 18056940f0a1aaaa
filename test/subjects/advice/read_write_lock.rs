// A reader and a writer both lack the suite's read-write lock.
use std::{env, sync::RwLock};
static ENV_LOCK: RwLock<()> = RwLock::new(());
fn with_speed(speed: &str) {
    env::set_var("FAN_SPEED", speed);
    assert_eq!(env::var("FAN_SPEED").unwrap(), speed);
    env::remove_var("FAN_SPEED");
}
#[test]
fn runs_fast() {
    let _guard = ENV_LOCK.write().unwrap();
    with_speed("9");
}
#[test]
fn runs_slowly() {
    with_speed("1");
}
#[test]
fn stands_still() {
    assert!(env::var_os("FAN_SPEED").is_none());
}
