// The suite has a lock, but neither party of the race holds it.
use std::env;
mod support {
    pub static ENV_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
}
#[test]
fn sets_a_theme() {
    let _guard = support::ENV_LOCK.lock().unwrap();
    env::set_var("LAMP_THEME", "dim");
    env::remove_var("LAMP_THEME");
}
#[test]
fn sets_the_power() {
    env::set_var("LAMP_WATTS", "5");
    env::remove_var("LAMP_WATTS");
}
#[test]
fn has_default_power() {
    assert!(env::var_os("LAMP_WATTS").is_none());
}
