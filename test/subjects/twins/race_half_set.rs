// The reader fails only between the two writes, and asks for the password only once it has a user.
use std::env;
#[test]
fn connects() {
    if env::var("APP_USER").is_ok() {
        env::var("APP_PASSWORD").unwrap();
    }
}
#[test]
fn logs_in() {
    env::set_var("APP_USER", "someone");
    env::set_var("APP_PASSWORD", "anything");
    env::remove_var("APP_USER");
    env::remove_var("APP_PASSWORD");
}
