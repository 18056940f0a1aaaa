use std::env;

#[test]
fn finds_no_setting() {
    assert!(!env::vars().any(|(name, _)| name.starts_with("MILL_")));
}

#[test]
fn sets_a_setting() {
    env::set_var("MILL_CACHE", "on");
    env::remove_var("MILL_CACHE");
}
