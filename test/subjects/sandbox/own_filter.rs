//! A test that enters a sandbox half-way, and then uses the environment under a lock on the heap.
use std::sync::{Arc, LazyLock, Mutex};

static ENV_LOCK: LazyLock<Arc<Mutex<()>>> = LazyLock::new(Arc::default);

#[repr(C)]
struct Rule(u16, u8, u8, u32);
#[repr(C)]
struct Filter(u16, *const Rule);

extern "C" {
    fn prctl(option: i32, ...) -> i32;
}

const PROCESS_VM_READV: u32 = if cfg!(target_arch = "x86_64") { 310 } else { 270 };

fn kill_debuggers() {
    let rules = [
        Rule(0x20, 0, 0, 0),
        Rule(0x15, 0, 1, PROCESS_VM_READV),
        Rule(0x06, 0, 0, 0x8000_0000),
        Rule(0x06, 0, 0, 0x7fff_0000),
    ];
    assert_eq!(unsafe { prctl(38, 1usize, 0usize, 0usize, 0usize) }, 0);
    assert_eq!(unsafe { prctl(22, 2usize, &Filter(4, rules.as_ptr())) }, 0);
}

#[test]
fn sandboxed_writer() {
    let _held = ENV_LOCK.lock().unwrap();
    std::env::set_var("APP_MODE", "safe");
    kill_debuggers();
    std::env::remove_var("APP_MODE");
}

#[test]
fn reader() {
    let _held = ENV_LOCK.lock().unwrap();
    assert!(std::env::var("APP_MODE").is_err());
}
