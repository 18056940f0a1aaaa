use rstest::{fixture, rstest};
use std::env;
use std::sync::{Mutex, MutexGuard};

static ENV_LOCK: Mutex<()> = Mutex::new(());

#[fixture]
fn locked() -> MutexGuard<'static, ()> {
    ENV_LOCK.lock().unwrap()
}

#[rstest]
fn sets_depth(locked: MutexGuard<'static, ()>) {
    env::set_var("DEPTH", "1");
    env::remove_var("DEPTH");
    drop(locked);
}

#[test]
fn reads_depth() {
    assert!(env::var_os("DEPTH").is_none());
}

#[rstest]
fn leaves_width_set(locked: MutexGuard<'static, ()>) {
    env::set_var("WIDTH", "1");
    drop(locked);
}

#[test]
fn has_no_width() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(env::var_os("WIDTH").is_none());
}
