// A test looks for a relative path with no call to libc, while another changes the folder.
// absolute: its path does not depend on the folder.
use std::{arch::asm, env};
fn exists(path: &std::ffi::CStr) -> bool {
    const WORKING_FOLDER: i64 = -100;
    let result: i64;
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inout("rax") 269i64 => result, in("rdi") WORKING_FOLDER,
             in("rsi") path.as_ptr(), in("rdx") 0, out("rcx") _, out("r11") _);
        #[cfg(target_arch = "aarch64")]
        asm!("svc 0", in("x8") 48, inout("x0") WORKING_FOLDER => result,
             in("x1") path.as_ptr(), in("x2") 0);
    }
    result == 0
}
#[test]
fn finds_fixture() {
    assert!(exists(if cfg!(absolute) { c"/" } else { c"fixture" }));
}
#[test]
fn works_elsewhere() {
    let old = env::current_dir().unwrap();
    env::set_current_dir("/").unwrap();
    env::set_current_dir(old).unwrap();
}
