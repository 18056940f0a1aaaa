// A Once sets the default for all. One test overrides it and puts it back, under the readers' lock.
use std::{env, sync::Mutex, sync::Once};
static ENV_LOCK: Mutex<()> = Mutex::new(());
static SET_UP: Once = Once::new();
fn set_up() {
    SET_UP.call_once(|| env::set_var("APP_STAGE", "test"));
}
#[test]
fn expects_default() {
    set_up();
    let _guard = ENV_LOCK.lock().unwrap();
    assert_eq!(env::var("APP_STAGE").unwrap(), "test");
}
#[test]
fn overrides_stage() {
    set_up();
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_STAGE", "live");
    assert_eq!(env::var("APP_STAGE").unwrap(), "live");
    env::set_var("APP_STAGE", "test");
}
