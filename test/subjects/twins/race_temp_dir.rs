// The reader never names TMPDIR: std reads it on its behalf.
use std::env;
#[test]
fn moves_temp_dir() {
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
    assert!(env::temp_dir().exists());
}
