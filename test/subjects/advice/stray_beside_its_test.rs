// The worker reads once beside its own test's write, and once more during the next test.
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::{env, sync::Mutex, thread};
static ENV_LOCK: Mutex<()> = Mutex::new(());
static STAGE: AtomicU8 = AtomicU8::new(0);
fn await_stage(stage: u8) {
    while STAGE.load(Relaxed) < stage {
        thread::yield_now();
    }
}
#[test]
fn a_starts_a_worker() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("TERN_HOME", "/one");
    thread::spawn(|| {
        let _ = env::var("TERN_HOME");
        STAGE.store(1, Relaxed);
        await_stage(2);
        let _ = env::var("TERN_HOME");
        STAGE.store(3, Relaxed);
    });
    await_stage(1);
    env::remove_var("TERN_HOME");
}
#[test]
fn b_sets() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("TERN_HOME", "/two");
    STAGE.store(2, Relaxed);
    await_stage(3);
    env::remove_var("TERN_HOME");
}
