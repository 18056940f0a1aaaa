// Readers of two variables wait for a #[serial] writer, wherever it is paused between its writes.
use serial_test::{parallel, serial};
use std::{env, sync::Once};

fn set_up() {
    static SET_UP: Once = Once::new();
    SET_UP.call_once(|| env::set_var("APP_PLAIN", "1"));
}

fn has_one_style() -> bool {
    env::var_os("APP_PLAIN").is_some() != env::var_os("APP_LOUD").is_some()
}

fn goes_loud() {
    set_up();
    env::set_var("APP_LOUD", "1");
    env::remove_var("APP_PLAIN");
    assert!(has_one_style());
    env::remove_var("APP_LOUD");
    env::set_var("APP_PLAIN", "1");
}

#[test]
#[parallel]
fn a_reads() {
    set_up();
    assert!(has_one_style());
}

#[test]
#[serial]
fn b_writes() {
    goes_loud();
}

#[test]
#[serial]
fn c_writes() {
    goes_loud();
}

#[test]
#[parallel]
fn d_reads() {
    set_up();
    assert!(has_one_style());
}
