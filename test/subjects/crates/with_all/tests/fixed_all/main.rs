// A correct suite: readers share the lock, and a writer has it alone and puts back what it changed.
use config::{Config, Environment};
use figment::{providers::Env, Figment};
use once_cell::sync::Lazy;
use std::{collections::BTreeMap, env, path::Path, sync::RwLock};

static ENV_LOCK: RwLock<()> = RwLock::new(());
static REGION: Lazy<String> = Lazy::new(|| env::var("SITE_REGION").unwrap_or("north".into()));

fn from_figment() -> Option<String> {
    let settings = Figment::from(Env::prefixed("APP_"));
    settings.extract_inner("url").ok()
}

fn from_config() -> Option<String> {
    let builder = Config::builder().add_source(Environment::with_prefix("APP"));
    builder.build().unwrap().get_string("url").ok()
}

fn from_envy() -> Option<String> {
    let mut settings: BTreeMap<String, String> = envy::prefixed("APP_").from_env().unwrap();
    settings.remove("url")
}

fn with_var(name: &str, value: &str, body: impl FnOnce()) {
    let _guard = ENV_LOCK.write().unwrap();
    let old = env::var_os(name);
    env::set_var(name, value);
    body();
    match old {
        Some(old) => env::set_var(name, old),
        None => env::remove_var(name),
    }
}

#[test]
fn figment_overrides() {
    with_var("APP_URL", "one", || assert_eq!(from_figment().unwrap(), "one"));
}

#[test]
fn config_overrides() {
    with_var("APP_URL", "two", || assert_eq!(from_config().unwrap(), "two"));
}

#[test]
fn envy_overrides() {
    with_var("APP_URL", "three", || assert_eq!(from_envy().unwrap(), "three"));
}

#[test]
fn home_overrides() {
    with_var("HOME", "/odd", || {
        assert_eq!(dirs::home_dir().unwrap(), Path::new("/odd"));
        assert_eq!(*REGION, "north");
    });
}

#[test]
fn loaders_read_defaults() {
    let _guard = ENV_LOCK.read().unwrap();
    assert_eq!([from_figment(), from_config(), from_envy()], [None, None, None]);
}

#[test]
fn home_reads_default() {
    let _guard = ENV_LOCK.read().unwrap();
    assert!(!dirs::cache_dir().unwrap().starts_with("/odd"));
}

// No test changes the variable behind this one, so it needs no lock.
#[test]
fn region_reads_default() {
    assert_eq!(*REGION, "north");
}
