use serial_test::serial;
use std::env;
use std::sync::Mutex;

// For the tests that change the shade.
static SHADE_LOCK: Mutex<()> = Mutex::new(());

static PORT_LOCK: Mutex<()> = Mutex::new(());

#[test]
fn binds_the_port() {
    let _held = PORT_LOCK.lock();
}

#[test]
fn is_dark() {
    let _held = SHADE_LOCK.lock().unwrap();
    env::set_var("SHADE", "dark");
    assert_eq!(env::var("SHADE").unwrap(), "dark");
    env::remove_var("SHADE");
}

#[test]
fn is_grey_on_the_port() {
    let _held = PORT_LOCK.lock();
    env::set_var("SHADE", "grey");
    env::remove_var("SHADE");
}

#[test]
#[serial]
fn is_light() {
    env::set_var("SHADE", "light");
    env::remove_var("SHADE");
}
