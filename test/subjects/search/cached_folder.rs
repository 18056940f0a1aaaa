// Whoever asks first fixes the working folder, or what a child has said, for all. Both tests of a
// module hold the lock. Each can fail, unless it is built `correct`.
use std::{env, path::PathBuf, process::Command, sync::{LazyLock, Mutex}};

const CORRECT: bool = cfg!(correct);
static LOCK: Mutex<()> = Mutex::new(());

mod folder {
    use super::*;
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| env::current_dir().unwrap());
    #[test]
    fn a_is_at_the_root() {
        let _lock = LOCK.lock();
        assert_ne!(*ROOT, PathBuf::from("/"));
    }
    #[test]
    fn b_moves() {
        let _lock = LOCK.lock();
        CORRECT.then(|| ROOT.exists());
        let before = env::current_dir().unwrap();
        env::set_current_dir("/").unwrap();
        ROOT.exists();
        env::set_current_dir(before).unwrap();
    }
}

mod child {
    use super::*;
    static MODE: LazyLock<Vec<u8>> =
        LazyLock::new(|| Command::new("printenv").arg("APP_MODE").output().unwrap().stdout);
    #[test]
    fn a_has_no_mode() {
        let _lock = LOCK.lock();
        assert!(MODE.is_empty());
    }
    #[test]
    fn b_sets() {
        let _lock = LOCK.lock();
        CORRECT.then(|| MODE.len());
        env::set_var("APP_MODE", "fast");
        let _ = MODE.len();
        env::remove_var("APP_MODE");
    }
}
