// A crate with two races. The gate's tests change it, as a team would.
use std::{env, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());

pub fn socket() -> String {
    env::var("APP_SOCKET").unwrap_or("default".into())
}

#[test]
fn overrides_socket() {
    let _writing = ENV_LOCK.lock();
    env::set_var("APP_SOCKET", "elsewhere");
    env::remove_var("APP_SOCKET");
}

#[test]
fn careful_socket_reader() {
    let _reading = ENV_LOCK.lock();
    assert_eq!(socket(), "default", "careful");
}

#[test]
fn first_socket_reader() {
    assert_eq!(socket(), "default", "first");
}

#[test]
fn second_socket_reader() {
    assert_eq!(socket(), "default", "second");
}

#[test]
fn raises_level() {
    env::set_var("APP_LEVEL", "high");
    env::remove_var("APP_LEVEL");
}

#[test]
fn logs_level() {
    let level = env::var("APP_LEVEL");
    println!("{level:?}");
}
