use std::{env, sync::Mutex};

static ONE: Mutex<()> = Mutex::new(());
static OTHER: Mutex<()> = Mutex::new(());

#[test]
fn holds_one() {
    let _guard = ONE.lock().unwrap();
    env::set_var("APP_HOME", "/one");
    env::remove_var("APP_HOME");
}

#[test]
fn holds_other() {
    let _guard = OTHER.lock().unwrap();
    assert!(env::var_os("APP_HOME").is_none());
}
