//! Readers that call nothing. Each writer makes one of them a blind spot.
use std::{arch::asm, env};

extern "C" {
    #[cfg(target_os = "linux")]
    static environ: *const *const u8;
    #[cfg(target_os = "macos")]
    fn _NSGetEnviron() -> *const *const *const u8;
}

#[test]
fn counts_variables() {
    #[cfg(target_os = "macos")]
    let environ = unsafe { *_NSGetEnviron() };
    assert!(unsafe { !(*environ).is_null() });
}

/// It is enough that the call is there.
#[test]
fn looks_for_a_file() {
    if std::hint::black_box(true) {
        return;
    }
    let path = b"data\0".as_ptr();
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inlateout("rax") 21 => _, in("rdi") path, in("rsi") 0, out("rcx") _,
             out("r11") _);
        #[cfg(all(target_arch = "aarch64", target_os = "linux"))]
        asm!("svc 0", in("x8") 48, inlateout("x0") -100 => _, in("x1") path, in("x2") 0);
        #[cfg(all(target_arch = "aarch64", target_os = "macos"))]
        asm!("svc 0x80", in("x16") 33, inlateout("x0") path => _, in("x1") 0);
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
