// Both tests hold a spin lock made of an atomic flag.
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{env, thread};
static BUSY: AtomicBool = AtomicBool::new(false);
fn exclusively(body: impl FnOnce()) {
    while BUSY.swap(true, SeqCst) {
        thread::yield_now();
    }
    body();
    BUSY.store(false, SeqCst);
}
#[test]
fn overrides_speed() {
    exclusively(|| {
        env::set_var("APP_SPEED", "9");
        env::remove_var("APP_SPEED");
    });
}
#[test]
fn speed_default() {
    exclusively(|| assert!(env::var_os("APP_SPEED").is_none()));
}
