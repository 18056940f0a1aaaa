// A loader sets only what is unset, and each test removes what it loaded.
use std::{env, thread, time::Duration};
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
fn load(url: &str) {
    if env::var_os("APP_URL").is_none() {
        env::set_var("APP_URL", url);
    }
}
#[test]
fn loads_local() {
    let _guard = ENV_LOCK.lock().unwrap();
    load("local");
    assert_eq!(env::var("APP_URL").unwrap(), "local");
    env::remove_var("APP_URL");
}
#[test]
fn loads_remote() {
    thread::sleep(Duration::from_millis(25));
    let _guard = ENV_LOCK.lock().unwrap();
    load("remote");
    env::remove_var("APP_URL");
}
