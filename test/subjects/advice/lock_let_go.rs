// A test takes the lock for one variable, and reads another after it has let go.
use std::{env, sync::Mutex};
static ENV_LOCK: Mutex<()> = Mutex::new(());
fn dim() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("LAMP_THEME", "dim");
    env::remove_var("LAMP_THEME");
}
#[test]
fn dims_then_checks_power() {
    dim();
    assert!(env::var_os("LAMP_WATTS").is_none());
}
#[test]
fn sets_the_power() {
    let _held = crate::ENV_LOCK.lock().unwrap();
    env::set_var("LAMP_WATTS", "5");
    env::remove_var("LAMP_WATTS");
}
