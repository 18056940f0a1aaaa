// A test starts a thread under a file lock, but drops that before the thread reads APP_STORE.
use std::{env, fs::File, os::fd::AsRawFd, sync::mpsc, thread};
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
    let (go, wait) = mpsc::channel();
    let reader = thread::spawn(move || wait.recv().map(|()| env::var_os("APP_STORE")));
    drop(file);
    go.send(()).unwrap();
    assert!(reader.join().unwrap().unwrap().is_none());
}
