// dirs reads HOME, and only the writer locks.
use std::{env, path::Path, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());

#[test]
fn overrides() {
    let _guard = ENV_LOCK.lock().unwrap();
    let home = env::var_os("HOME").unwrap();
    env::set_var("HOME", "/odd");
    assert_eq!(dirs::home_dir().unwrap(), Path::new("/odd"));
    env::set_var("HOME", home);
}

#[test]
fn reads_default() {
    assert_ne!(dirs::home_dir().unwrap(), Path::new("/odd"));
}
