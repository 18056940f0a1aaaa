use shapes::{wrappers::*, Guard};

#[test]
fn first() {
    let _guard = Guard::set_var("FIRST"); // first caller
    assert!(shapes::setting());
}

#[test]
fn second() {
    let _guard = Guard::set_var("SECOND"); // second caller
    shapes::export!("BY_MACRO");
    env::set_var("BY_WRAPPER", "1");
}

#[test]
fn child() {
    std::env::set_var("FOR_CHILD", "1"); // due: threaded
    assert!(std::process::Command::new("/bin/sh").args(["-c", ":"]).status().unwrap().success());
}

#[test]
#[ignore]
fn ignored() {
    use std::env::*;
    set_var("IGNORED", "1"); // due: not-run
}
