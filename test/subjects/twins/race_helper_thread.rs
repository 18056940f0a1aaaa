// A test with no lock reads APP_POOL on a thread that it starts.
use std::{env, sync::Mutex, thread};
static ENV_LOCK: Mutex<()> = Mutex::new(());
#[test]
fn overrides_pool() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_POOL", "2");
    assert_eq!(env::var("APP_POOL").unwrap(), "2");
    env::remove_var("APP_POOL");
}
#[test]
fn reads_in_a_thread() {
    let reader = thread::spawn(|| env::var_os("APP_POOL"));
    assert!(reader.join().unwrap().is_none());
}
