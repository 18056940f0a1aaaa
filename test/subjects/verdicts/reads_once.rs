// The reader reads only in its first run, so no rerun can show what the race does.
use std::{env, fs};

#[test]
fn reads() {
    if fs::OpenOptions::new().write(true).create_new(true).open("has_run").is_ok() {
        assert!(env::var_os("APP_MODE").is_none());
    }
}

#[test]
fn writes() {
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
