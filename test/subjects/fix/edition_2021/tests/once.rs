use std::env;
use std::sync::Once;

fn set_up() {
    static DONE: Once = Once::new();
    DONE.call_once(|| env::set_var("CONFIG", "suite"));
}

#[test]
fn needs_the_suites_config() {
    set_up();
    assert_eq!(env::var("CONFIG").unwrap(), "suite");
}

#[test]
fn removes_its_own_config() {
    set_up();
    env::set_var("CONFIG", "own");
    env::remove_var("CONFIG");
}
