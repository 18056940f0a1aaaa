// Both tests lock, and the thread is done long before its test, but nothing waits for it.
use std::{env, sync::Mutex, thread, time::Duration};
static ENV_LOCK: Mutex<()> = Mutex::new(());
static SEEN: Mutex<Option<String>> = Mutex::new(None);
#[test]
fn begins_refresh() {
    let _guard = ENV_LOCK.lock().unwrap();
    thread::spawn(|| {
        let mode = env::var("APP_MODE").ok();
        *SEEN.lock().unwrap() = mode;
    });
    thread::sleep(Duration::from_millis(20));
}
#[test]
fn keeps_mode_to_itself() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
    assert_eq!(*SEEN.lock().unwrap(), None);
}
