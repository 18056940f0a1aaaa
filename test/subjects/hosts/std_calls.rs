//! What Rust's std does to the whole environment, the folder and children. Run one test at a time.
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, fs, hint::black_box, os::unix::process::CommandExt, process::Command, thread};

#[test]
fn walks() {
    for _ in 0..black_box(10) {
        assert!(env::vars_os().count() > 0);
    }
}

#[test]
fn walks_once_the_first_entry_is_gone() {
    env::remove_var(env::vars_os().next().unwrap().0);
    assert!(env::vars_os().count() > 0);
}

#[test]
fn copies_for_a_child() {
    assert!(Command::new("/bin/sh").env("FOR_CHILD", "1").status().unwrap().success());
}

#[test]
fn does_not_walk() {
    assert!(env::var("HOST_VALUE").is_ok() && env::args().count() > 0);
    assert!(Command::new("/bin/sh").status().unwrap().success());
    assert!(fs::metadata("/").is_ok());
}

#[test]
fn uses_the_folder() {
    assert!(fs::metadata(".").is_ok());
    env::set_current_dir("/").unwrap();
    assert!(env::current_dir().is_ok());
}

#[test]
fn sends_children_to_folders() {
    for folder in ["/", "."] {
        let mut command = Command::new("/bin/sh");
        assert!(command.current_dir(folder).status().unwrap().success());
        assert!(unsafe { command.pre_exec(|| Ok(())) }.status().unwrap().success());
    }
}

macro_rules! locks {
    ($($name:ident)*) => {
        $(static $name: [AtomicU32; 64] = [const { AtomicU32::new(0) }; 64];)*
        static ALL: &[&[AtomicU32; 64]] = &[$(&$name),*];
    };
}
locks!(LOCKS_A LOCKS_B LOCKS_C LOCKS_D);

#[test]
fn changes_many_words() {
    assert!(env::var("FEW_WORDS").is_err());
    black_box(ALL).iter().flat_map(|words| words.iter()).for_each(|word| word.store(1, Relaxed));
    assert!(env::var("MANY_WORDS").is_err());
}

extern "C" {
    fn pthread_mutex_init(mutex: *mut [u64; 8], attributes: *const u8) -> i32;
    fn pthread_mutex_lock(mutex: *mut [u64; 8]) -> i32;
}

fn hold_locks(count: usize) {
    for _ in 0..count {
        let mutex = Box::into_raw(Box::new([0; 8]));
        assert_eq!(unsafe { pthread_mutex_init(mutex, std::ptr::null()) }, 0);
        assert_eq!(unsafe { pthread_mutex_lock(mutex) }, 0);
    }
}

#[test]
fn starts_readers_under_many_locks() {
    hold_locks(12);
    thread::spawn(|| {
        env::var_os("UNDER_12");
        hold_locks(5);
        env::var_os("UNDER_12_AND_5_OWN");
    })
    .join()
    .unwrap();
    hold_locks(5);
    thread::spawn(|| env::var_os("UNDER_17")).join().unwrap();
}
