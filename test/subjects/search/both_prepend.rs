// Two tests each put a folder in front of one list, and the reader fails only if it finds both.
// replaces: they replace the list instead. walks: they take the old list from a walk.
use std::env;
fn old_list() -> Option<String> {
    match cfg!(walks) {
        true => env::vars().find(|(name, _)| name == "APP_PATH").map(|(_, list)| list),
        false => env::var("APP_PATH").ok(),
    }
}
fn with_folder(folder: &str) {
    let rest = old_list().filter(|_| !cfg!(replaces)).unwrap_or_default();
    env::set_var("APP_PATH", format!("{folder}:{rest}"));
    env::remove_var("APP_PATH");
}
#[test]
fn a_has_at_most_one_folder() {
    assert!(env::var("APP_PATH").unwrap_or_default().matches(':').count() < 2);
}
#[test]
fn b_prepends() {
    with_folder("/b");
}
#[test]
fn c_prepends() {
    with_folder("/c");
}
