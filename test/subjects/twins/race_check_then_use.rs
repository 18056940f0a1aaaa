// The second read happens only if the first found a value, and fails if that is gone by then.
use std::env;
#[test]
fn connects() {
    if env::var("APP_PROXY").is_ok() {
        env::var("APP_PROXY").unwrap();
    }
}
#[test]
fn sets_proxy() {
    env::set_var("APP_PROXY", "elsewhere");
    env::remove_var("APP_PROXY");
}
