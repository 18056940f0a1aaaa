// The reader takes a lock on the heap in every turn of its loop.
use std::env;
use std::sync::{Mutex, OnceLock};

const CARELESS_TURN: u32 = 10;

fn lock() -> &'static Mutex<()> {
    static LOCKS: OnceLock<Vec<Box<Mutex<()>>>> = OnceLock::new();
    &LOCKS.get_or_init(|| vec![Box::default()])[0]
}

#[test]
fn polls() {
    for turn in 0..10 {
        let _held = (turn != std::hint::black_box(CARELESS_TURN)).then(|| lock().lock());
        assert!(env::var("APP_URL").is_err());
    }
}

#[test]
fn overrides() {
    let _held = lock().lock();
    env::set_var("APP_URL", "odd");
    env::remove_var("APP_URL");
}
