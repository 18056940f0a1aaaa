//! A correct suite, whose lock only a rerun can show. With RENAME set, it stands in for a future
//! Rust that gives threads other names than their tests'.
use std::env;
use std::ffi::{c_char, c_int, c_void};
use std::sync::{Arc, Mutex, OnceLock};

extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
}
const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;

#[no_mangle]
unsafe extern "C" fn pthread_setname_np(thread: usize, name: *const c_char) -> c_int {
    let next: unsafe extern "C" fn(usize, *const c_char) -> c_int =
        std::mem::transmute(dlsym(RTLD_NEXT, b"pthread_setname_np\0".as_ptr().cast()));
    next(thread, if env::var_os("RENAME").is_some() { name.add(1) } else { name })
}

fn lock() -> &'static Mutex<()> {
    static SHARED: OnceLock<Box<Arc<Mutex<()>>>> = OnceLock::new();
    SHARED.get_or_init(Box::default)
}

#[test]
#[ignore]
fn is_listed_but_never_runs() {}

#[test]
fn reads_under_the_lock() {
    let _held = lock().lock();
    assert!(env::var_os("PORT").is_none());
}

#[test]
fn writes_under_the_lock() {
    let _held = lock().lock();
    env::set_var("PORT", "8080");
    env::remove_var("PORT");
}
