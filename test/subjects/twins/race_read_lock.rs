// The writer takes only the read side of the lock that the reader holds too.
use std::{env, sync::RwLock};
static ENV_LOCK: RwLock<()> = RwLock::new(());
#[test]
fn overrides_shell() {
    let _guard = ENV_LOCK.read().unwrap();
    env::set_var("APP_SHELL", "dash");
    assert_eq!(env::var("APP_SHELL").unwrap(), "dash");
    env::remove_var("APP_SHELL");
}
#[test]
fn shell_default() {
    let _guard = ENV_LOCK.read().unwrap();
    assert!(env::var_os("APP_SHELL").is_none());
}
