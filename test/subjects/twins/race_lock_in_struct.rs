// The lock is one field of a static, and only the writer takes it.
use std::env;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::Mutex;
struct Fixture {
    uses: AtomicU64,
    names: Mutex<Vec<String>>,
}
static FIXTURE: Fixture = Fixture { uses: AtomicU64::new(0), names: Mutex::new(Vec::new()) };
#[test]
fn overrides_mode() {
    FIXTURE.uses.fetch_add(1, SeqCst);
    let mut names = FIXTURE.names.lock().unwrap();
    names.push("writer".into());
    env::set_var("APP_MODE", "odd");
    assert_eq!(env::var("APP_MODE").unwrap(), "odd");
    env::remove_var("APP_MODE");
}
#[test]
fn reads_mode() {
    FIXTURE.uses.fetch_add(1, SeqCst);
    assert!(env::var_os("APP_MODE").is_none());
}
