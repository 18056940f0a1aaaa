//! Reads that name no variable, and so depend on how std is written. Each has a locked twin.
use std::sync::Mutex;
use std::{env, fs};

static LOCK: Mutex<()> = Mutex::new(());

fn walk() {
    assert!(env::vars_os().all(|(name, _)| name != "APP_MODE"));
}

fn look_here() {
    assert!(fs::metadata("dev/null").is_err());
}

#[test]
fn changes_the_folder() {
    let _held = LOCK.lock();
    let old = env::current_dir().unwrap();
    env::set_current_dir("/").unwrap();
    env::set_current_dir(old).unwrap();
}

#[test]
fn changes_the_variable() {
    let _held = LOCK.lock();
    env::set_var("APP_MODE", "fast");
    env::remove_var("APP_MODE");
}

#[test]
fn locked_reads() {
    let _held = LOCK.lock();
    walk();
    look_here();
}

#[test]
fn racy_look() {
    look_here();
}

#[test]
fn racy_walk() {
    walk();
}
