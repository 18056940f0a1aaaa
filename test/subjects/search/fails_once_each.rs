// A walking reader fails the first time that it finds each variable, and never again.
include!("../journal.rs");
use std::env;
#[test]
fn a_walks() {
    let path = env::var("JOURNAL").unwrap();
    for (name, _) in env::vars().filter(|(name, _)| name.starts_with("APP_")) {
        assert!(journal(&path, &name) > 0);
    }
}
#[test]
fn b_sets() {
    for name in ["APP_SEED", "APP_MODE"] {
        env::set_var(name, "7");
        env::remove_var(name);
    }
}
