// TMPDIR is changed, and read by std, under one lock.
use std::env;
static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
#[test]
fn moves_temp_dir() {
    let _guard = ENV_LOCK.lock().unwrap();
    let old = env::var_os("TMPDIR");
    env::set_var("TMPDIR", "/nonexistent");
    assert!(!env::temp_dir().exists());
    match old {
        Some(value) => env::set_var("TMPDIR", value),
        None => env::remove_var("TMPDIR"),
    }
}
#[test]
fn uses_temp_dir() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(env::temp_dir().exists());
}
