// An expected panic skips the line that removes APP_PORT.
use std::{env, sync::Mutex};
static ENV_LOCK: Mutex<()> = Mutex::new(());
fn parse_port() -> u16 {
    env::var("APP_PORT").map_or(80, |text| text.parse().unwrap())
}
#[test]
fn port_default() {
    let _guard = ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner());
    assert_eq!(parse_port(), 80);
}
#[test]
#[should_panic]
fn rejects_bad_port() {
    let _guard = ENV_LOCK.lock().unwrap_or_else(|e| e.into_inner());
    env::set_var("APP_PORT", "eighty");
    parse_port();
    env::remove_var("APP_PORT");
}
