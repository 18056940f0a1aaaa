//! env::set_var("IN_PROSE", "1") is no call.
use std::env::{self as process_env, remove_var as forget};

pub mod wrappers;

#[macro_export]
macro_rules! export {
    ($name:expr) => {
        std::env::set_var($name, "1") // due: threaded
    };
}

/// ```
/// # use std::env;
/// env::set_var("IN_DOCTEST", "1"); // due: alone
/// shapes::prepare();
/// ```
///
/// ```no_run
/// std::env::set_var("IN_DOCTEST", "2"); // due: not-run
/// ```
///
/// ```text
/// std::env::set_var("IN_TEXT", "1");
/// ```
pub fn prepare() {
    let name = "FROM_DOCTEST";
    process_env::set_var(name, "1"); // due: alone
}

pub struct Guard(&'static str);

impl Guard {
    pub fn set_var(name: &'static str) -> Guard {
        let _saved = process_env::var_os(name);
        process_env::set_var(name, "1"); // due: threaded
        Guard(name)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        forget(self.0); // due: threaded
    }
}

pub fn setting() -> bool {
    process_env::var_os("FIRST").is_some()
}

pub fn unused(names: &[&str]) -> &'static str {
    names.iter().for_each(|name| std::env::remove_var(name)); // due: not-run
    ::std::env::set_var::<&str, &str>("NEVER", "1"); // due: not-run
    /* env::set_var("IN_COMMENT", "1"); */
    r#"env::set_var("IN_STRING", "1")"#
}
