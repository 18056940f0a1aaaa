//! Readers that Rust's own means keep from the writes, with no join; and one that nothing does.
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{mpsc, Arc, Mutex};
use std::time::Duration;
use std::{env, thread};

extern "C" {
    fn tzset();
}

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn read_zone() {
    unsafe { tzset() }
}

fn unordered() {
    let reader = thread::spawn(read_zone);
    env::set_var("UNORDERED", "1");
    reader.join().unwrap();
}

fn after_a_message() {
    let (done, is_done) = mpsc::channel();
    let reader = thread::spawn(move || {
        read_zone();
        done.send(()).unwrap();
    });
    is_done.recv().unwrap();
    env::set_var("AFTER_MESSAGE", "1");
    reader.join().unwrap();
}

fn before_a_message() {
    let (go, may_go) = mpsc::channel();
    let reader = thread::spawn(move || may_go.recv().map(|()| read_zone()));
    env::set_var("BEFORE_MESSAGE", "1");
    go.send(()).unwrap();
    reader.join().unwrap().unwrap();
}

fn under_a_lock_on_the_heap() {
    let lock = Arc::new(Mutex::new(()));
    let shared = lock.clone();
    let reader = thread::spawn(move || shared.lock().map(|_held| read_zone()).is_ok());
    let held = lock.lock();
    env::set_var("UNDER_HEAP_LOCK", "1");
    drop(held);
    reader.join().unwrap();
}

fn after_a_scope() {
    thread::scope(|scope| {
        scope.spawn(read_zone);
    });
    env::set_var("AFTER_SCOPE", "1");
}

fn after_a_flag() {
    let is_done = Arc::new(AtomicBool::new(false));
    let done = is_done.clone();
    let reader = thread::spawn(move || {
        read_zone();
        done.store(true, SeqCst);
    });
    while !is_done.load(SeqCst) {
        thread::yield_now();
    }
    env::set_var("AFTER_FLAG", "1");
    reader.join().unwrap();
}

/// Nobody waits for the message, so nobody is woken.
fn before_a_late_message() {
    let (go, may_go) = mpsc::channel();
    let reader = thread::spawn(move || {
        while may_go.try_recv().is_err() {
            thread::sleep(Duration::from_millis(1));
        }
        read_zone();
    });
    env::set_var("BEFORE_LATE_MESSAGE", "1");
    go.send(()).unwrap();
    reader.join().unwrap();
}

fn main() {
    unordered();
    after_a_message();
    before_a_message();
    under_a_lock_on_the_heap();
    after_a_scope();
    after_a_flag();
    before_a_late_message();
}

#[test]
fn writes_under_the_lock() {
    let _held = ENV_LOCK.lock();
    env::set_var("UNDER_LOCK", "1");
}

#[test]
fn reads_under_the_lock() {
    let _held = ENV_LOCK.lock();
    read_zone();
}

#[test]
fn reads_through_std() {
    assert!(env::var_os("OTHER").is_none());
}
