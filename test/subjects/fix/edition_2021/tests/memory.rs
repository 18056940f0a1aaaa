use std::env;

extern "C" {
    fn getenv(name: *const u8) -> *const u8;
}

#[test]
fn asks_libc() {
    assert!(unsafe { getenv([b'Q', 0].as_ptr()) }.is_null());
}

#[test]
fn grows_the_environment() {
    env::set_var("PLUGIN", "1");
    env::remove_var("PLUGIN");
}

fn set_up() {
    static DONE: std::sync::Once = std::sync::Once::new();
    DONE.call_once(|| env::set_var("APP_LOG", "debug"));
}

#[test]
fn sets_up_first() {
    set_up();
}

#[test]
fn sets_up_second() {
    set_up();
}
