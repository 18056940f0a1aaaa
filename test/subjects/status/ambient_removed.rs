//! The removal does nothing where LATHE_BIN is unset, so only a machine that exports it has the race.
use std::{env, sync::Mutex};
static LOCK: Mutex<()> = Mutex::new(());
fn tool() -> String {
    env::var("LATHE_BIN").unwrap_or_else(|_| "lathe".into())
}
#[test]
fn falls_back_to_the_bare_name() {
    let _guard = LOCK.lock();
    let old = env::var_os("LATHE_BIN");
    env::remove_var("LATHE_BIN");
    let name = tool();
    if let Some(old) = old {
        env::set_var("LATHE_BIN", old)
    }
    assert_eq!(name, "lathe");
}
#[test]
fn names_one_tool_throughout() {
    #[cfg(fixed)]
    let _guard = LOCK.lock();
    assert_eq!(tool(), tool());
}
