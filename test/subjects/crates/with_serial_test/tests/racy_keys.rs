// Both tests are #[serial], under different keys.
use serial_test::serial;
use std::env;

#[test]
#[serial(settings)]
fn overrides() {
    env::set_var("APP_URL", "odd");
    assert_eq!(env::var("APP_URL").unwrap(), "odd");
    env::remove_var("APP_URL");
}

#[test]
#[serial(network)]
fn reads_default() {
    assert!(env::var_os("APP_URL").is_none());
}
