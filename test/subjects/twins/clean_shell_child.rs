// The shell is started under the writer's lock.
use std::{env, process::Command};
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
#[test]
fn overrides_mode() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
#[test]
fn runs_script() {
    let _guard = ENV_LOCK.lock().unwrap();
    let child = Command::new("sh").args(["-c", "test -z \"$APP_MODE\""]).output().unwrap();
    assert!(child.status.success());
}
