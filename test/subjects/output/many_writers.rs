// Any of five writers can pull the environment from under the one child that C starts.
extern "C" {
    fn system(command: *const u8) -> i32;
}
fn toggle(name: &str) {
    std::env::set_var(name, "on"); // the write
    std::env::remove_var(name);
}
#[test]
fn starts_a_child() {
    unsafe { system(b"true\0".as_ptr()) };
}
macro_rules! toggles {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            toggle(stringify!($name));
        })*
    };
}
toggles!(lamp_a lamp_b lamp_c lamp_d lamp_e);
