//! The suite behind test/fixtures/traces: one race of each kind, and one guarded variable.
use std::env;
use std::process::Command;
use std::sync::Mutex;

static ENV_LOCK: Mutex<()> = Mutex::new(());

extern "C" {
    fn tzset();
}

fn set_for_a_moment(name: &str, value: &str) {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var(name, value);
    assert_eq!(env::var(name).unwrap(), value);
    env::remove_var(name);
}

#[test]
fn a_reads_without_the_lock() {
    assert!(env::var("SAMPLE_RACY").is_err());
    assert!(env::var("SAMPLE_LEAKED").is_err());
}

#[test]
fn b_starts_a_child() {
    let mut ls = Command::new("/bin/ls");
    assert!(ls.arg("/").output().unwrap().status.success());
}

#[test]
fn c_lets_libc_read() {
    unsafe { tzset() };
    set_for_a_moment("SAMPLE_GUARDED", "c");
}

#[test]
fn d_writes_under_the_lock() {
    set_for_a_moment("SAMPLE_GUARDED", "d");
    set_for_a_moment("SAMPLE_RACY", "d");
    set_for_a_moment("QUOTING_STYLE", "literal");
    env::set_var("SAMPLE_LEAKED", "d");
}

// The tests from here on came with version 2.

#[test]
fn e_opens_a_relative_path() {
    assert!(std::fs::metadata("sample.rs").is_ok());
}

#[test]
fn f_walks() {
    assert!(env::vars_os().all(|(name, _)| name != "SAMPLE_WALKED"));
}

#[test]
fn g_moves_and_adds() {
    let folder = env::current_dir().unwrap();
    env::set_current_dir("/").unwrap();
    env::set_current_dir(folder).unwrap();
    set_for_a_moment("SAMPLE_WALKED", "g");
}
