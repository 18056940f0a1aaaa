// Only the first caller of the library reads the environment, and that one holds the lock.
// With `locked`, all do. With `late`, one more gets to its call only after the first has run.
use std::ffi::{c_char, c_int, c_void, CString};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, sync::Mutex};
extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<extern "C" fn() -> c_int>;
}
static LOCK: Mutex<()> = Mutex::new(());
static HAS_OPENED: AtomicBool = AtomicBool::new(false);

fn open_store() {
    let path = CString::new(env::var("STORE").unwrap()).unwrap();
    let open = unsafe { dlsym(dlopen(path.as_ptr(), 1), "store_open\0".as_ptr().cast()) };
    assert_eq!(open.unwrap()(), 0);
}

#[test]
fn a_opens_first() {
    let _held = LOCK.lock();
    open_store();
    HAS_OPENED.store(true, Ordering::SeqCst);
}

macro_rules! openers {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            #[cfg(locked)]
            let _held = LOCK.lock();
            open_store();
        }
    )*};
}
openers!(b_opens c_opens d_opens e_opens f_opens g_opens);

#[test]
#[cfg(late)]
fn h_opens_last() {
    assert!(HAS_OPENED.load(Ordering::SeqCst));
    open_store();
}

#[test]
fn opens_nothing() {}

#[test]
fn writes() {
    let _held = LOCK.lock();
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
