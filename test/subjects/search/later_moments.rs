// What a value names changes while the value stays. Each module can fail, unless it is built
// `harmless`; the race is then still there.
use std::{env, fs, path::PathBuf, process};

const HARMLESS: bool = cfg!(harmless);

fn new_home() -> PathBuf {
    let home = env::temp_dir().join(format!("filled-{}", process::id()));
    fs::create_dir(&home).unwrap();
    env::set_var("APP_HOME", &home);
    home
}

fn home() -> Option<PathBuf> {
    env::var_os("APP_HOME").map(PathBuf::from)
}

mod written_after_the_set {
    use super::*;
    #[test]
    fn a_has_no_settings() {
        assert!(!home().is_some_and(|home| home.join("settings").exists()));
    }
    #[test]
    fn b_has_settings() {
        let home = new_home();
        fs::write(home.join(if HARMLESS { "notes" } else { "settings" }), "").unwrap();
        fs::remove_dir_all(&home).unwrap();
        env::remove_var("APP_HOME");
    }
}

mod counted_after_the_set {
    use super::*;
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
    static CALLS: AtomicU32 = AtomicU32::new(0);
    fn call() {
        CALLS.fetch_add(home().is_some().into(), SeqCst);
    }
    #[test]
    fn a_calls() {
        call();
    }
    #[test]
    fn b_counts() {
        env::set_var("APP_HOME", "/mock");
        CALLS.store(0, SeqCst);
        call();
        let calls = CALLS.load(SeqCst);
        env::remove_var("APP_HOME");
        assert!(HARMLESS || calls == 1);
    }
}

mod removed_before_the_undoing {
    use super::*;
    #[test]
    fn a_has_a_home() {
        assert!(HARMLESS | home().is_none_or(|home| home.exists()));
    }
    #[test]
    fn b_removes_it() {
        fs::remove_dir(new_home()).unwrap();
        env::remove_var("APP_HOME");
    }
}

mod removed_under_the_reader {
    use super::*;
    #[test]
    fn a_makes_files() {
        let folder = home().unwrap_or_else(env::temp_dir).join(format!("own-{}", process::id()));
        fs::create_dir_all(&folder).unwrap();
        assert!(HARMLESS | fs::write(folder.join("notes"), "").is_ok());
        let _ = fs::remove_dir_all(folder);
    }
    #[test]
    fn b_ends() {
        let home = new_home();
        env::remove_var("APP_HOME");
        let _ = fs::remove_dir_all(home);
    }
}

mod empty_between_two_uses {
    use super::*;
    #[test]
    fn a_finds_settings_whole() {
        let settings = home().and_then(|home| fs::read(home.join("settings")).ok());
        assert!(HARMLESS | settings.is_none_or(|text| !text.is_empty()));
    }
    #[test]
    fn b_rewrites_them() {
        let settings = new_home().join("settings");
        fs::write(&settings, "old").unwrap();
        home();
        fs::OpenOptions::new().write(true).open(&settings).unwrap().set_len(0).unwrap();
        home();
        fs::write(&settings, "new").unwrap();
        fs::remove_dir_all(home().unwrap()).unwrap();
        env::remove_var("APP_HOME");
    }
}
