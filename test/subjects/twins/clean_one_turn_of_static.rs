// The reader takes a static lock in every turn of its loop.
use std::env;
use std::sync::Mutex;

const CARELESS_TURN: u32 = 10;

static ENV_LOCK: Mutex<()> = Mutex::new(());

#[test]
fn polls() {
    for turn in 0..10 {
        let _held = (turn != std::hint::black_box(CARELESS_TURN)).then(|| ENV_LOCK.lock());
        assert!(env::var("APP_URL").is_err());
    }
}

#[test]
fn overrides() {
    let _held = ENV_LOCK.lock();
    env::set_var("APP_URL", "odd");
    env::remove_var("APP_URL");
}
