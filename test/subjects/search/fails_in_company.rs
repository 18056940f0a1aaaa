// Two readers walk the environment while a writer passes through 16 states. One fails every other
// time that it shares a process with the other. racy: it also fails on one of the values.
include!("../journal.rs");
use std::env;
#[test]
fn a_walks() {
    let is_fatal = env::vars().any(|(name, value)| name == "APP_SEED" && value == "11");
    assert!(!(is_fatal && cfg!(racy)));
    if env::args().any(|argument| argument == "b_walks") {
        assert!(journal(env::var("JOURNAL").unwrap(), "in company") % 2 == 1);
    }
}
#[test]
fn b_walks() {
    assert!(env::vars().count() > 0);
}
#[test]
fn c_sets() {
    for seed in 0..16 {
        env::set_var("APP_SEED", seed.to_string());
    }
    env::remove_var("APP_SEED");
}
