// Both tests take a lock on the heap in each of 300 turns.
// racy: in one turn the writer lets go of it while the variable is changed.
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::{env, hint::black_box};
fn hold() -> MutexGuard<'static, ()> {
    static LOCKS: OnceLock<Vec<Box<Mutex<()>>>> = OnceLock::new();
    LOCKS.get_or_init(|| vec![Box::default()])[0].lock().unwrap_or_else(|e| e.into_inner())
}
#[test]
fn a_reads() {
    for _ in 0..black_box(300) {
        let _held = hold();
        assert!(env::var_os("APP_PORT").is_none());
    }
}
#[test]
fn b_writes() {
    for turn in 0..black_box(300) {
        let mut held = Some(hold());
        env::set_var("APP_PORT", turn.to_string());
        if cfg!(racy) && turn == black_box(211) {
            drop(held.take());
            held = Some(hold());
        }
        env::remove_var("APP_PORT");
        drop(held);
    }
}
