// Both tests hold the lock across config's walk of the environment.
use config::{Config, Environment};
use std::{env, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn url() -> Option<String> {
    let builder = Config::builder().add_source(Environment::with_prefix("APP"));
    builder.build().unwrap().get_string("url").ok()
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
