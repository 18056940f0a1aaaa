use serial_test::serial;
use std::env;

#[test]
#[serial(network)]
fn binds_the_port() {}

#[test]
#[serial(network)]
fn sets_host() {
    env::set_var("HOST_NAME", "east");
    env::remove_var("HOST_NAME");
}

#[test]
#[serial(lookup)]
fn has_no_host() {
    assert!(env::var_os("HOST_NAME").is_none());
}
