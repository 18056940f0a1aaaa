// A guard saves and restores APP_LANG under a lock.
use std::{env, ffi::OsString};
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
struct Restore(&'static str, Option<OsString>);
fn with_var(name: &'static str, value: &str) -> Restore {
    let old = env::var_os(name);
    env::set_var(name, value);
    Restore(name, old)
}
impl Drop for Restore {
    fn drop(&mut self) {
        match self.1.take() {
            Some(old) => env::set_var(self.0, old),
            None => env::remove_var(self.0),
        }
    }
}
#[test]
fn speaks_french() {
    let _guard = ENV_LOCK.lock().unwrap();
    let _restore = with_var("APP_LANG", "fr");
    assert_eq!(env::var("APP_LANG").unwrap(), "fr");
}
#[test]
fn speaks_german() {
    let _guard = ENV_LOCK.lock().unwrap();
    let _restore = with_var("APP_LANG", "de");
    assert_eq!(env::var("APP_LANG").unwrap(), "de");
}
