// A race on a secret, which also sits in a locked static and in a failing test's message.
use std::{env, sync::Mutex};

static VAULT: Mutex<[u8; 24]> = Mutex::new([0; 24]);

#[test]
fn reads_token() {
    assert_eq!(env::var("APP_TOKEN").unwrap(), env::var("INHERITED_SECRET").unwrap());
}

#[test]
fn replaces_token() {
    let old = env::var("APP_TOKEN").unwrap();
    let new: String = old.chars().rev().collect();
    let mut vault = VAULT.lock().unwrap();
    vault.copy_from_slice(old.as_bytes());
    env::set_var("APP_TOKEN", new);
    env::set_var("APP_TOKEN", old);
}
