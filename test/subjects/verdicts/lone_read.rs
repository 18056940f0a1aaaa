// One place reads only once in the recording, but keeps nothing: any test that gets there reads.
use std::{env, fs};

fn proxy() -> Option<String> {
    env::var("APP_PROXY").ok()
}

#[test]
fn a_sets_proxy() {
    env::set_var("APP_PROXY", "far");
    assert!(proxy().is_some());
    env::remove_var("APP_PROXY");
}

#[test]
fn b_gets_there_only_in_reruns() {
    if fs::OpenOptions::new().write(true).create_new(true).open("has_run").is_err() {
        assert_eq!(proxy(), None);
    }
}
