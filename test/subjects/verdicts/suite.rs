// One race that fails a test, one that none notices, and a test that is flaky by itself. The
// cfg flags stand for a maintainer's attempts at a fix.
use std::env;
use std::sync::{Mutex, MutexGuard};

include!("../journal.rs");

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn hold_if(wanted: bool) -> Option<MutexGuard<'static, ()>> {
    wanted.then(|| ENV_LOCK.lock().unwrap_or_else(|poison| poison.into_inner()))
}

#[test]
fn needs_default() {
    let _held = hold_if(cfg!(locked) || cfg!(half_locked));
    assert!(cfg!(passed_in) || env::var_os("APP_MODE").is_none());
}

#[test]
fn needs_default_too() {
    let _held = hold_if(cfg!(locked));
    assert!(cfg!(passed_in) || env::var_os("APP_MODE").is_none());
}

#[test]
fn sets_mode() {
    let _held = hold_if(true);
    env::set_var("APP_MODE", "odd");
    env::set_var("APP_COLOUR", "red");
    env::remove_var("APP_COLOUR");
    env::remove_var("APP_MODE");
}

// It passes its first run, and then fails two runs in three.
#[test]
fn flaky_by_itself() {
    std::hint::black_box(env::var_os("APP_COLOUR"));
    if let Some(path) = env::var_os("JOURNAL") {
        assert_eq!(journal(path, "flaky") % 3, 0);
    }
}

#[test]
fn unrelated() {}

#[cfg(exits)]
#[test]
fn z_exits() {
    std::process::exit(0);
}
