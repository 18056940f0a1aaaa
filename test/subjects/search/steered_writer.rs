// One test's switch decides what another writes, and only the third can fail.
// harmless: the switch changes nothing. unrecorded: without it, the second test writes nothing.
use std::env;
#[test]
fn a_reads_colour() {
    assert_ne!(env::var("APP_COLOUR").as_deref(), Ok("never"));
}
#[test]
fn b_chooses_colour() {
    let is_plain = env::var("APP_PLAIN").is_ok() && !cfg!(harmless);
    if is_plain || !cfg!(unrecorded) {
        env::set_var("APP_COLOUR", if is_plain { "never" } else { "always" });
        env::remove_var("APP_COLOUR");
    }
}
#[test]
fn c_sets_plain() {
    env::set_var("APP_PLAIN", "1");
    env::remove_var("APP_PLAIN");
}
