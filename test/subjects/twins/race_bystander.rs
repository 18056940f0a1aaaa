// A slow third test holds the lock while two tests that never take it use APP_ZONE.
use std::{env, sync::Mutex, thread, time::Duration};
static ENV_LOCK: Mutex<()> = Mutex::new(());
#[test]
fn bystander() {
    let _guard = ENV_LOCK.lock().unwrap();
    thread::sleep(Duration::from_millis(40));
}
#[test]
fn overrides_zone() {
    thread::sleep(Duration::from_millis(5));
    env::set_var("APP_ZONE", "north");
    assert_eq!(env::var("APP_ZONE").unwrap(), "north");
    env::remove_var("APP_ZONE");
}
#[test]
fn zone_default() {
    thread::sleep(Duration::from_millis(10));
    assert!(env::var_os("APP_ZONE").is_none());
}
