// Two tests walk the environment, and one of them writes too. A third passes through 12 states.
// racy: the last state fails the walker that writes.
use std::env;
fn settings() -> Vec<String> {
    env::vars().filter(|(name, _)| name.starts_with("APP_")).map(|(_, value)| value).collect()
}
#[test]
fn a_walks() {
    settings();
}
#[test]
fn b_walks_and_writes() {
    assert!(!cfg!(racy) || !settings().contains(&"11".to_string()));
    settings();
    env::set_var("APP_COLOUR", "red");
    env::remove_var("APP_COLOUR");
}
#[test]
fn c_sets() {
    (0..12).for_each(|seed| env::set_var("APP_SEED", seed.to_string()));
    env::remove_var("APP_SEED");
}
macro_rules! bystanders {
    ($($name:ident)*) => { $(#[test] fn $name() {})* };
}
bystanders!(d e f g h i j k l m n o p q r s t u v w x y z);
