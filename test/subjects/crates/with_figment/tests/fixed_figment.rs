// Both tests hold the lock across figment's walk of the environment.
use figment::{providers::Env, Figment};
use std::{env, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn url() -> Option<String> {
    let settings = Figment::from(Env::prefixed("APP_"));
    settings.extract_inner("url").ok()
}

#[test]
fn overrides() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_URL", "odd");
    assert_eq!(url().unwrap(), "odd");
    env::remove_var("APP_URL");
}

#[test]
fn reads_default() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert_eq!(url(), None);
}
