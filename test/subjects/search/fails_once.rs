// A walking reader fails the first time that it finds the change, and never again.
// harmless: it never fails.
include!("../journal.rs");
#[test]
fn a_walks() {
    let is_changed = std::env::vars().any(|(name, _)| name == "APP_SEED");
    let path = std::env::var("JOURNAL").unwrap();
    assert!(!is_changed || journal(&path, "changed") > 0 || cfg!(harmless));
}
#[test]
fn b_sets() {
    std::env::set_var("APP_SEED", "7");
    std::env::remove_var("APP_SEED");
}
