// One write fails a test through std, and can crash its read in C.
extern "C" {
    fn getenv(name: *const u8) -> *const u8;
}
#[test]
fn reads_both_ways() {
    unsafe { getenv(b"LAMP_SOCKET\0".as_ptr()) };
    assert!(std::env::var_os("LAMP_THEME").is_none());
}
#[test]
fn sets_a_theme() {
    std::env::set_var("LAMP_THEME", "dark");
    std::env::remove_var("LAMP_THEME");
}
