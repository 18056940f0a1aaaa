// One test changes TMPDIR under many that only want a scratch folder.
use std::env;
fn has_scratch() {
    assert!(env::temp_dir().is_dir());
}
#[test]
fn survives_without_scratch() {
    let old = env::var_os("TMPDIR");
    env::set_var("TMPDIR", "/nowhere");
    assert!(!env::temp_dir().exists());
    match old {
        Some(old) => env::set_var("TMPDIR", old),
        None => env::remove_var("TMPDIR"),
    }
}
#[test]
fn copies() {
    has_scratch();
}
#[test]
fn lists() {
    has_scratch();
}
#[test]
fn moves() {
    has_scratch();
}
#[test]
fn packs() {
    has_scratch();
}
#[test]
fn reads() {
    has_scratch();
}
#[test]
fn sorts() {
    has_scratch();
}
#[test]
fn writes() {
    has_scratch();
}
