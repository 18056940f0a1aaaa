//! Readers that call nothing, for x86-64 Linux. Each writer makes one of them a blind spot.
use std::{arch::asm, env};

extern "C" {
    static environ: *const *const u8;
}

#[test]
fn counts_variables() {
    assert!(unsafe { !(*environ).is_null() });
}

#[test]
fn looks_for_a_file() {
    const ACCESS: i64 = 21;
    unsafe {
        asm!("syscall", inlateout("rax") ACCESS => _, in("rdi") b"data\0".as_ptr(), in("rsi") 0,
             out("rcx") _, out("r11") _)
    }
}

#[test]
fn sets_a_variable() {
    env::set_var("MODE", "fast");
    env::remove_var("MODE");
}

#[test]
fn sets_the_folder() {
    let old = env::current_dir().unwrap();
    env::set_current_dir("/").unwrap();
    env::set_current_dir(old).unwrap();
}
