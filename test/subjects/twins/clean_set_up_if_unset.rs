// Every test calls one set-up, which sets APP_STAGE if it is unset.
use std::env;
fn init() {
    if env::var_os("APP_STAGE").is_none() {
        env::set_var("APP_STAGE", "test");
    }
}
#[test]
fn initialises() {
    init();
    assert_eq!(env::var("APP_STAGE").unwrap(), "test");
}
#[test]
fn initialises_too() {
    init();
    assert_eq!(env::var("APP_STAGE").unwrap(), "test");
}
