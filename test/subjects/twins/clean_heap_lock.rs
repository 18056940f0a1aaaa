// Both tests hold one mutex that lives on the heap.
use std::env;
use std::sync::{Arc, Mutex, OnceLock};
fn env_lock() -> Arc<Mutex<()>> {
    static SHARED: OnceLock<Arc<Mutex<()>>> = OnceLock::new();
    SHARED.get_or_init(Arc::default).clone()
}
#[test]
fn overrides_user() {
    let lock = env_lock();
    let _guard = lock.lock().unwrap();
    env::set_var("APP_USER", "guest");
    assert_eq!(env::var("APP_USER").unwrap(), "guest");
    env::remove_var("APP_USER");
}
#[test]
fn user_default() {
    let lock = env_lock();
    let _guard = lock.lock().unwrap();
    assert!(env::var_os("APP_USER").is_none());
}
