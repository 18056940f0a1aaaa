// A writer passes through 40 states, and each of them fails the reader.
use std::env;
#[test]
fn a_reads() {
    assert!(env::var("APP_SEED").is_err());
}
#[test]
fn b_sets() {
    for seed in 0..40 {
        env::set_var("APP_SEED", seed.to_string());
    }
    env::remove_var("APP_SEED");
}
