// A Once sets APP_STAGE, and one test reads it without passing through the Once.
use std::{env, sync::Once};
static INIT: Once = Once::new();
fn init() {
    INIT.call_once(|| env::set_var("APP_STAGE", "test"));
}
#[test]
fn initialises() {
    init();
    assert_eq!(env::var("APP_STAGE").unwrap(), "test");
}
#[test]
fn relies_on_another_test() {
    assert_eq!(env::var("APP_STAGE").unwrap(), "test");
}
