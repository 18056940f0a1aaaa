// A locked test removes an inherited variable and never puts it back.
use std::{env, sync::Mutex};
static ENV_LOCK: Mutex<()> = Mutex::new(());
#[test]
fn needs_path() {
    let _guard = ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner());
    assert!(env::var_os("PATH").is_some());
}
#[test]
fn works_without_path() {
    let _guard = ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner());
    env::remove_var("PATH");
    assert!(env::var_os("PATH").is_none());
}
