// A lock with the states that std's RwLock has on macOS. With CARELESS set, the writer takes only
// its read side.
use std::env;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const WRITE_LOCKED: usize = 1;
const ONE_READER: usize = 17;

struct Queued([AtomicUsize; 2]);

static ENV_LOCK: Queued = Queued([AtomicUsize::new(0), AtomicUsize::new(0)]);

fn holding(state: usize, body: impl FnOnce()) {
    while ENV_LOCK.0[0].compare_exchange(0, state, SeqCst, SeqCst).is_err() {}
    body();
    ENV_LOCK.0[0].store(0, SeqCst);
}

#[test]
fn reads() {
    holding(ONE_READER, || assert!(env::var("APP_MODE").is_err()));
}

#[test]
fn writes() {
    let careless = env::var("CARELESS").is_ok();
    holding(if careless { ONE_READER } else { WRITE_LOCKED }, || {
        env::set_var("APP_MODE", "odd");
        env::remove_var("APP_MODE");
    });
}
