//! Readers that Rust's own means keep from the writes, with no join.
use std::{env, fs, process, sync::mpsc, sync::Mutex, thread};

extern "C" {
    fn tzset();
}

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn read_zone_once_main_waits() {
    let status = format!("/proc/self/task/{}/stat", process::id());
    while !fs::read_to_string(&status).unwrap().contains(") S ") {
        thread::yield_now();
    }
    unsafe { tzset() }
}

fn main() {
    thread::scope(|scope| {
        scope.spawn(read_zone_once_main_waits);
    });
    env::set_var("AFTER_SCOPE", "1");
    let (done, is_done) = mpsc::channel();
    let (stop, is_stopped) = mpsc::channel::<()>();
    let reader = thread::spawn(move || {
        read_zone_once_main_waits();
        done.send(()).unwrap();
        let _ = is_stopped.recv();
    });
    is_done.recv().unwrap();
    env::set_var("AFTER_MESSAGE", "1");
    drop(stop);
    reader.join().unwrap();
}

#[test]
fn writes_under_the_lock() {
    let _held = ENV_LOCK.lock();
    env::set_var("UNDER_LOCK", "1");
}

#[test]
fn reads_under_the_lock() {
    let _held = ENV_LOCK.lock();
    unsafe { tzset() }
}

#[test]
fn reads_through_std() {
    assert!(env::var_os("OTHER").is_none());
}
