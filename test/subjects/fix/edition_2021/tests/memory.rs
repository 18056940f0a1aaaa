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
