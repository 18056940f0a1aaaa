// A value is checked and then used, under the writer's lock.
use std::env;
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
#[test]
fn connects() {
    let _guard = ENV_LOCK.lock().unwrap();
    if env::var("APP_PROXY").is_ok() {
        env::var("APP_PROXY").unwrap();
    }
}
#[test]
fn sets_proxy() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_PROXY", "elsewhere");
    env::remove_var("APP_PROXY");
}
