// Both tests take a file lock, but a shared one.
use std::{env, fs::File, os::fd::AsRawFd};
extern "C" {
    fn flock(fd: i32, operation: i32) -> i32;
}
const LOCK_SH: i32 = 1;
fn lock_file() -> File {
    let file = File::create("env.lock").unwrap();
    assert_eq!(unsafe { flock(file.as_raw_fd(), LOCK_SH) }, 0);
    file
}
#[test]
fn overrides_store() {
    let _file = lock_file();
    env::set_var("APP_STORE", "memory");
    assert_eq!(env::var("APP_STORE").unwrap(), "memory");
    env::remove_var("APP_STORE");
}
#[test]
fn store_default() {
    let _file = lock_file();
    assert!(env::var_os("APP_STORE").is_none());
}
