//! One test can see the other's MODE only if the two run at once. LEVEL is left behind, and two
//! threads of one test share SHARED: those are races in any case.
use std::env;

#[test]
fn mode_is_read() {
    assert!(env::var("MODE").is_err());
}

#[test]
fn mode_is_set() {
    env::set_var("MODE", "fast");
    env::remove_var("MODE");
}

#[test]
fn level_is_read() {
    let _ = env::var("LEVEL");
}

#[test]
fn level_is_set() {
    env::set_var("LEVEL", "high");
}

#[test]
fn own_threads_race() {
    let writer = std::thread::spawn(|| env::set_var("SHARED", "1"));
    let _ = env::var("SHARED");
    writer.join().unwrap();
}
