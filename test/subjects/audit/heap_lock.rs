//! Two tests that share a lock deep in the heap. With HOLD unset, the reader does without it.
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

extern "C" {
    fn tzset();
}

static BY_KEY: Mutex<BTreeMap<&str, Arc<Mutex<()>>>> = Mutex::new(BTreeMap::new());

fn lock_for(key: &'static str) -> Arc<Mutex<()>> {
    BY_KEY.lock().unwrap().entry(key).or_default().clone()
}

#[test]
fn a_writes() {
    let lock = lock_for("env");
    let _held = lock.lock();
    std::env::set_var("SETTING", "1");
}

#[test]
fn b_reads() {
    let lock = lock_for("env");
    let _held = std::env::var_os("HOLD").map(|_| lock.lock());
    unsafe { tzset() }
}
