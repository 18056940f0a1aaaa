// Two tests share a lock while a slow third one holds another.
use std::{env, sync::Mutex, thread, time::Duration};
static ENV_LOCK: Mutex<()> = Mutex::new(());
static DATABASE_LOCK: Mutex<()> = Mutex::new(());
#[test]
fn bystander() {
    let _guard = DATABASE_LOCK.lock().unwrap();
    thread::sleep(Duration::from_millis(40));
}
#[test]
fn overrides_zone() {
    thread::sleep(Duration::from_millis(5));
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_ZONE", "north");
    assert_eq!(env::var("APP_ZONE").unwrap(), "north");
    env::remove_var("APP_ZONE");
}
#[test]
fn zone_default() {
    thread::sleep(Duration::from_millis(10));
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(env::var_os("APP_ZONE").is_none());
}
