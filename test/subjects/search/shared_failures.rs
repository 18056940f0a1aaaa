// Two tests fail the reader through a flag, which no control hides. Only a deeper order, with the
// third, fails it through a variable. harmless: not even that.
use std::env;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

static BUSY: AtomicUsize = AtomicUsize::new(0);

fn change_while_busy(name: &str) {
    BUSY.fetch_add(1, SeqCst);
    env::set_var(name, "1");
    env::remove_var(name);
    BUSY.fetch_sub(1, SeqCst);
}

#[test]
fn a_reader() {
    let _ = (env::var("APP_DISK"), env::var("APP_NET"));
    assert_eq!(BUSY.load(SeqCst), 0);
    let first = env::var("APP_MODE");
    let second = env::var("APP_MODE");
    assert!(cfg!(harmless) || first == second);
}

#[test]
fn changes_disk() {
    change_while_busy("APP_DISK");
}

#[test]
fn changes_net() {
    change_while_busy("APP_NET");
}

#[test]
fn changes_mode() {
    env::set_var("APP_MODE", "fast");
    env::remove_var("APP_MODE");
}
