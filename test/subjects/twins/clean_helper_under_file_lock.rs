// A test holds a file lock while a thread that it started reads APP_STORE.
use std::{env, fs::File, os::fd::AsRawFd, thread};
extern "C" {
    fn flock(fd: i32, operation: i32) -> i32;
}
const LOCK_EX: i32 = 2;
fn lock_file() -> File {
    let file = File::create("env.lock").unwrap();
    assert_eq!(unsafe { flock(file.as_raw_fd(), LOCK_EX) }, 0);
    file
}
#[test]
fn overrides_store() {
    let _file = lock_file();
    env::set_var("APP_STORE", "memory");
    env::remove_var("APP_STORE");
}
#[test]
fn reads_in_a_thread() {
    let file = lock_file();
    let store = thread::spawn(|| env::var_os("APP_STORE")).join();
    drop(file);
    assert!(store.unwrap().is_none());
}
