//! A value reaches each failure, though nothing asks the environment for it.
use std::{env, fs};

fn backwards(text: &str) -> String {
    text.chars().rev().collect()
}

fn check(message: String) {
    assert!(env::var("MODE").is_err(), "the message is {message}");
}

#[test]
fn writes() {
    env::set_var("MODE", "on");
    env::remove_var("MODE");
}

/// The literal is what env!("DEPLOY") leaves in a program.
#[test]
fn compiled_in() {
    check(backwards("made_up_Zq81LmNoPq77Rs"));
}

#[test]
fn from_file() {
    check(fs::read_to_string("password").unwrap());
}

#[cfg(procfs)]
#[test]
fn from_proc() {
    let all = fs::read_to_string(format!("/proc/{}/environ", std::process::id())).unwrap();
    check(backwards(all.split('\0').find_map(|entry| entry.strip_prefix("DEPLOY=")).unwrap()));
}
