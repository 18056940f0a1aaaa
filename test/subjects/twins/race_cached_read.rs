// The read is inside a OnceLock, which orders nothing against the writer.
use std::{env, sync::OnceLock};
fn is_verbose() -> bool {
    static VERBOSE: OnceLock<bool> = OnceLock::new();
    *VERBOSE.get_or_init(|| env::var_os("APP_VERBOSE").is_some())
}
#[test]
fn is_quiet_by_default() {
    assert!(!is_verbose());
}
#[test]
fn sets_verbose() {
    env::set_var("APP_VERBOSE", "1");
    env::remove_var("APP_VERBOSE");
}
