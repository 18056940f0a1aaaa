use crate::config::socket_path;
use std::{env, sync::Mutex};

pub static ENV_LOCK: Mutex<()> = Mutex::new(());

#[test]
fn honours_socket_override() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_SOCKET", "/tmp/runner.sock");
    assert_eq!(socket_path(), "/tmp/runner.sock");
    env::remove_var("APP_SOCKET");
}
