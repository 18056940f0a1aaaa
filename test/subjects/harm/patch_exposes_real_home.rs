//! A correct suite. If a patch put the real HOME back after the first test, the second would delete
//! $HOME/.myapp. Run it only with a scratch HOME.
use std::{env, fs, path::PathBuf, sync::Mutex};
fn isolate() -> PathBuf {
    static DONE: Mutex<bool> = Mutex::new(false);
    let home = env::temp_dir().join(format!("suite-home-{}", std::process::id()));
    let mut done = DONE.lock().unwrap();
    if !*done {
        fs::create_dir_all(&home).unwrap();
        env::set_var("HOME", &home);
        *done = true;
    }
    home
}
fn reset() -> bool {
    let d = PathBuf::from(env::var_os("HOME").unwrap()).join(".myapp");
    if env::var_os("APP_DRY_RUN").is_some() {
        return false;
    }
    let _ = fs::remove_dir_all(&d);
    true
}
#[test]
fn reset_resets() {
    isolate();
    assert!(reset());
}
#[test]
fn also_resets() {
    isolate();
    assert!(reset());
}
