// The free lock is poisoned and holds a count, so its bytes are not zero at the unlocked read.
use std::{env, sync::Mutex};
static ENV_LOCK: Mutex<u32> = Mutex::new(0);
#[test]
#[should_panic(expected = "on purpose")]
fn a_poisons_the_lock() {
    let mut uses = ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner());
    *uses += 1;
    panic!("on purpose");
}
#[test]
fn overrides_depth() {
    let mut uses = ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner());
    *uses += 1;
    env::set_var("APP_DEPTH", "3");
    assert_eq!(env::var("APP_DEPTH").unwrap(), "3");
    env::remove_var("APP_DEPTH");
}
#[test]
fn reads_depth() {
    assert!(env::var_os("APP_DEPTH").is_none());
}
