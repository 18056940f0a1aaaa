// The lock's name does not say that it is one, and a release build has no types.
use std::{env, sync::Mutex};
static TURN: Mutex<()> = Mutex::new(());
#[test]
fn overrides_font() {
    let _turn = TURN.lock().unwrap();
    env::set_var("APP_FONT", "mono");
    env::remove_var("APP_FONT");
}
#[test]
fn reads_font() {
    let _turn = TURN.lock().unwrap();
    assert!(env::var_os("APP_FONT").is_none());
}
