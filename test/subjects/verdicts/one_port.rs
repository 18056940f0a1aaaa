// Two readers that need the same port, and a leak that fails each of them.
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{env, thread};

include!("../journal.rs");

static USERS: AtomicU32 = AtomicU32::new(0);
static CLASHES: AtomicU32 = AtomicU32::new(0);

fn serve() {
    let (start, clashes) = (Instant::now(), CLASHES.load(SeqCst));
    if USERS.fetch_add(1, SeqCst) > 0 {
        CLASHES.fetch_add(1, SeqCst);
        journal("journal", "overlapped");
    }
    // Gives the other test time to come, if it runs at all.
    while CLASHES.load(SeqCst) == clashes && start.elapsed() < Duration::from_millis(25) {
        thread::yield_now();
    }
    USERS.fetch_sub(1, SeqCst);
    let mode = env::var_os("APP_MODE");
    assert_eq!(CLASHES.load(SeqCst), clashes, "the port is in use");
    assert!(mode.is_none());
}

#[test]
fn a_serves() {
    serve()
}

#[test]
fn b_serves() {
    serve()
}

#[test]
fn z_leaks() {
    env::set_var("APP_MODE", "1");
}
