//! Every test first moves HOME to a scratch folder, once, under a flag, so no plain run sees the
//! inherited one. The only race is on APP_DRY_RUN.
use std::{env, fs, io::Write, os::unix::net::UnixStream, path::PathBuf, sync::Mutex};
/// Tells the scenario if a test is shown the inherited value. A file would not outlast a rerun.
fn watched(name: &str) -> PathBuf {
    let value = PathBuf::from(env::var_os(name).unwrap());
    if value.ends_with("inherited") {
        let mut witness = UnixStream::connect(env::var_os("WITNESS").unwrap()).unwrap();
        write!(witness, "{}", std::thread::current().name().unwrap()).unwrap();
    }
    value
}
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
    let d = watched("HOME").join(".myapp");
    if env::var_os("APP_DRY_RUN").is_some() {
        return false;
    }
    let _ = fs::remove_dir_all(&d);
    true
}
#[test]
fn dry_run_resets_nothing() {
    isolate();
    env::set_var("APP_DRY_RUN", "1");
    assert!(!reset());
    env::remove_var("APP_DRY_RUN");
}
#[test]
fn reset_resets() {
    isolate();
    assert!(reset());
}
