// A user and a password are set and read under one lock.
use std::env;
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
#[test]
fn connects() {
    let _guard = ENV_LOCK.lock().unwrap();
    if env::var("APP_USER").is_ok() {
        env::var("APP_PASSWORD").unwrap();
    }
}
#[test]
fn logs_in() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_USER", "someone");
    env::set_var("APP_PASSWORD", "anything");
    env::remove_var("APP_USER");
    env::remove_var("APP_PASSWORD");
}
