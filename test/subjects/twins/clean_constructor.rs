// A constructor sets APP_MODE before any test starts, as the ctor crate does.
use std::env;
extern "C" fn set_up() {
    env::set_var("APP_MODE", "test");
}
#[used]
#[cfg_attr(target_os = "linux", link_section = ".init_array")]
#[cfg_attr(target_os = "macos", link_section = "__DATA,__mod_init_func")]
static SET_UP: extern "C" fn() = set_up;
#[test]
fn first_user() {
    assert_eq!(env::var("APP_MODE").unwrap(), "test");
}
#[test]
fn second_user() {
    assert_eq!(env::var("APP_MODE").unwrap(), "test");
}
