// One missing lock, and four variables.
use std::{env, sync::Mutex};
static ENV_LOCK: Mutex<()> = Mutex::new(());
const KNOBS: [&str; 4] = ["OVEN_HEAT", "OVEN_FAN", "OVEN_RACK", "OVEN_TIMER"];
fn overridden() -> usize {
    KNOBS.iter().filter(|name| env::var(name).is_ok()).count()
}
#[test]
fn all_knobs_can_be_set() {
    let _guard = ENV_LOCK.lock().unwrap();
    KNOBS.iter().for_each(|name| env::set_var(name, "9"));
    assert_eq!(overridden(), 4);
    KNOBS.iter().for_each(|name| env::remove_var(name));
}
#[test]
fn none_set_by_default() {
    assert_eq!(overridden(), 0);
}
