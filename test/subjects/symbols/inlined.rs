//! Inlined calls and typed statics. Tests find the lines by the words in the comments.
mod config {
    use std::sync::{Mutex, RwLock};

    pub static ENV_LOCK: Mutex<()> = Mutex::new(());
    pub struct Loader;

    impl Loader {
        #[inline(always)]
        pub fn read() -> bool {
            static INNER: RwLock<u32> = RwLock::new(0);
            let _shared = INNER.read();
            std::env::var_os("NAME").is_some() // inner
        }
    }
}

#[inline(never)]
fn outer() -> bool {
    let _held = config::ENV_LOCK.lock();
    config::Loader::read() // outer
}

#[test]
fn reads() {
    assert!(!outer());
}
