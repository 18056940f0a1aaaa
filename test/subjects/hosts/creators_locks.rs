// Threads that are started under as many locks as a record holds, and under one more.
use std::{env, thread};

extern "C" {
    fn pthread_mutex_init(mutex: *mut [u64; 8], attributes: *const u8) -> i32;
    fn pthread_mutex_lock(mutex: *mut [u64; 8]) -> i32;
}

fn hold_another_lock() {
    let mutex = Box::into_raw(Box::new([0; 8]));
    unsafe {
        assert_eq!(pthread_mutex_init(mutex, std::ptr::null()), 0);
        assert_eq!(pthread_mutex_lock(mutex), 0);
    }
}

#[test]
fn starts_readers() {
    (0..16).for_each(|_| hold_another_lock());
    thread::spawn(|| {
        env::var_os("UNDER_16");
        hold_another_lock();
        env::var_os("UNDER_16_AND_ITS_OWN");
    })
    .join()
    .unwrap();
    hold_another_lock();
    thread::spawn(|| env::var_os("UNDER_17")).join().unwrap();
}
