// Three races: a test fails only in the one on M_NOTICED, which neither sorts nor runs first.
use std::env;

fn set_briefly(name: &str) {
    env::set_var(name, "odd");
    env::remove_var(name);
}

#[test]
fn a_reads() {
    println!("{:?}", env::var_os("A_UNNOTICED").is_some());
}
#[test]
fn a_sets() {
    set_briefly("A_UNNOTICED");
}
#[test]
fn m_reads() {
    assert!(env::var_os("M_NOTICED").is_none(), "the cache must be cold");
}
#[test]
fn m_sets() {
    set_briefly("M_NOTICED");
}
#[test]
fn z_reads() {
    println!("{:?}", env::var_os("Z_UNNOTICED").is_some());
}
#[test]
fn z_sets() {
    set_briefly("Z_UNNOTICED");
}
