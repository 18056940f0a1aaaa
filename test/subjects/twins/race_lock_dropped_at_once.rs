// The reader takes the writer's lock, but does not keep it.
use std::{env, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());

#[test]
fn needs_default() {
    drop(ENV_LOCK.lock());
    assert!(env::var_os("APP_URL").is_none());
}

#[test]
fn overrides() {
    let _held = ENV_LOCK.lock();
    env::set_var("APP_URL", "odd");
    env::remove_var("APP_URL");
}
