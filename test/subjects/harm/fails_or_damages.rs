//! One of the writer's values fails the reader. Only a later one makes it remove a folder.
use std::{env, fs};

#[test]
fn cleans_up() {
    match env::var("APP_MODE").as_deref() {
        Ok("purge") => drop(fs::remove_dir_all(env::var("HOME").unwrap() + "/.myapp")),
        mode => assert!(mode.is_err()),
    }
}

#[test]
fn modes_can_be_set() {
    env::set_var("APP_MODE", "fast");
    env::set_var("APP_MODE", "purge");
    env::remove_var("APP_MODE");
}
