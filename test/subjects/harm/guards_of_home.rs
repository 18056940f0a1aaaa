//! Each test saves HOME, moves it and puts it back. If one puts it back just after the other has
//! moved it, that one cleans the real folder.
use std::{env, fs, path::PathBuf, sync::Mutex};

fn in_home(name: &str, body: impl FnOnce()) {
    let old = env::var_os("HOME").unwrap();
    env::set_var("HOME", env::temp_dir().join(name));
    body();
    env::set_var("HOME", old);
}
fn clean() {
    let _ = fs::remove_dir_all(PathBuf::from(env::var_os("HOME").unwrap()).join(".myapp"));
}

mod racy {
    use super::*;
    #[test]
    fn cleans() {
        in_home("first", clean);
    }
    #[test]
    fn moves() {
        in_home("second", || ());
    }
}

mod twin {
    use super::*;
    static ENV_LOCK: Mutex<()> = Mutex::new(());
    #[test]
    fn cleans() {
        let _guard = ENV_LOCK.lock().unwrap();
        in_home("first", clean);
    }
    #[test]
    fn moves() {
        let _guard = ENV_LOCK.lock().unwrap();
        in_home("second", || ());
    }
}
