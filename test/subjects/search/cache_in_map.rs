// One function keeps whatever it is asked for in a map. Both tests hold the lock.
// direct: it keeps nothing. walks: it looks through the whole environment.
use std::{collections::BTreeMap, env, sync::Mutex};
static ENV_LOCK: Mutex<()> = Mutex::new(());
fn setting(name: &'static str) -> Option<String> {
    static KNOWN: Mutex<BTreeMap<&str, Option<String>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap();
    if cfg!(direct) {
        known.clear();
    }
    let find = || match cfg!(walks) {
        true => env::vars().find(|(key, _)| key == name).map(|(_, value)| value),
        false => env::var(name).ok(),
    };
    known.entry(name).or_insert_with(find).clone()
}
#[test]
fn a_has_defaults() {
    let _held = ENV_LOCK.lock();
    assert_eq!((setting("APP_ZONE"), setting("APP_REGION")), (None, None));
}
#[test]
fn b_overrides() {
    let _held = ENV_LOCK.lock();
    env::set_var("APP_REGION", "us");
    setting("APP_REGION");
    env::remove_var("APP_REGION");
}
