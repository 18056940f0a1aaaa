// One test skips the sweep, and relies on another's having removed an inherited variable.
use std::{env, sync::Mutex};
static ENV_LOCK: Mutex<()> = Mutex::new(());
#[inline(never)]
fn sweep() {
    for (name, _) in env::vars_os().filter(|(name, _)| name == "PATH" || name == "APP_COLOUR") {
        env::remove_var(name);
    }
    env::set_var("SWEPT", "1");
}
#[test]
fn a_sets_colour() {
    let _guard = ENV_LOCK.lock().unwrap();
    sweep();
    env::set_var("APP_COLOUR", "1");
}
#[test]
fn b_only_sweeps() {
    let _guard = ENV_LOCK.lock().unwrap();
    sweep();
}
#[test]
fn c_reads_path() {
    let _guard = ENV_LOCK.lock().unwrap();
    println!("{}", env::var_os("PATH").is_none());
}
