// Ten tests each leave a thread that never ends. racy: the last one's reads APP_SEED, once the
// writer has started.
use std::{env, sync::{Condvar, Mutex}, thread};
static HAS_STARTED: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());
fn leave_thread(reads: bool) {
    thread::spawn(move || {
        drop(HAS_STARTED.1.wait_while(HAS_STARTED.0.lock().unwrap(), |started| !*started));
        reads.then(|| env::var("APP_SEED"));
        loop {
            thread::park();
        }
    });
}
macro_rules! tests {
    ($($name:ident)*) => { $(#[test] fn $name() { leave_thread(false); })* };
}
tests!(b c d e f g h i j);
#[test]
fn a_sets() {
    *HAS_STARTED.0.lock().unwrap() = true;
    HAS_STARTED.1.notify_all();
    env::set_var("APP_SEED", "1");
    env::remove_var("APP_SEED");
}
#[test]
fn k() {
    leave_thread(cfg!(racy));
}
