// Both tests set the same value, but each removes it afterwards.
use std::env;
fn check_offline() {
    env::set_var("APP_OFFLINE", "1");
    assert!(env::var_os("APP_OFFLINE").is_some());
    env::remove_var("APP_OFFLINE");
}
#[test]
fn größe_offline() {
    check_offline();
}
#[test]
fn fetch_offline() {
    check_offline();
}
