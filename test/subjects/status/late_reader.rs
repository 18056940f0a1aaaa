// The thread never gets to its read. Unless JOINS is set, the end of the suite cuts it off.
use std::{env, sync::mpsc, thread};
#[test]
fn starts_a_timer() {
    let (tick, ticks) = mpsc::channel::<()>();
    let (ready, is_ready) = mpsc::channel();
    let timer = thread::spawn(move || {
        ready.send(env::var("APP_PERIOD")).unwrap();
        ticks.recv().map(|()| env::var("APP_MODE"))
    });
    let _ = is_ready.recv().unwrap();
    if env::var_os("JOINS").is_some() {
        drop(tick);
        assert!(timer.join().unwrap().is_err());
    } else {
        std::mem::forget(tick);
    }
}
#[test]
fn writes() {
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
