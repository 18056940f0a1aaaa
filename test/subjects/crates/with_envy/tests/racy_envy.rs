// envy walks the whole environment, and only the writer locks.
use std::{collections::BTreeMap, env, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn url() -> Option<String> {
    let mut settings: BTreeMap<String, String> = envy::prefixed("APP_").from_env().unwrap();
    settings.remove("url")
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
    assert_eq!(url(), None);
}
