//! One reader runs another test on a thread, and waits for it. If both took a lock for reading, a
//! queued writer would hang them.
use std::{env, thread};
#[test]
fn a_default_mode() {
    assert!(env::var("APP_MODE").is_err());
}
#[test]
fn b_default_mode_on_a_small_stack() {
    assert!(env::var("APP_MODE").is_err());
    thread::Builder::new().stack_size(64 * 1024).spawn(a_default_mode).unwrap().join().unwrap();
}
#[test]
fn d_sets_mode() {
    env::set_var("APP_MODE", "fast");
    env::remove_var("APP_MODE");
}
