//! Readers that Rust's own means keep from the writes, with no join; and one that nothing does.
use std::sync::{mpsc, Arc, Mutex};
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

fn main() {
    unordered();
    after_a_message();
    before_a_message();
    under_a_lock_on_the_heap();
    after_a_scope();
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
