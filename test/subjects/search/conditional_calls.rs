// What a reader calls, or locks, depends on what it has found. Each module can fail, unless it is
// built `correct`.
use std::{env, sync::{Mutex, MutexGuard}};

const CORRECT: bool = cfg!(correct);
static LOCK: Mutex<()> = Mutex::new(());

fn lock() -> MutexGuard<'static, ()> {
    LOCK.lock().unwrap_or_else(|poison| poison.into_inner())
}

fn is_set(name: &str) -> bool {
    env::var_os(name).is_some()
}

fn set_briefly(name: &str) {
    env::set_var(name, "1");
    env::remove_var(name);
}

mod second_read {
    use super::*;
    #[test]
    fn a_reads() {
        let _lock = CORRECT.then(lock);
        assert!(!(is_set("APP_PROXY") && is_set("APP_PLAIN")));
    }
    #[test]
    fn b_sets_proxy() {
        let _lock = CORRECT.then(lock);
        set_briefly("APP_PROXY");
    }
    #[test]
    fn c_sets_plain() {
        let _lock = lock();
        set_briefly("APP_PLAIN");
    }
}

mod lock_on_one_branch {
    use super::*;
    #[test]
    fn a_reads() {
        let _lock = (CORRECT || is_set("APP_PROXY")).then(lock);
        assert!(!is_set("APP_PROXY"));
    }
    #[test]
    fn b_sets() {
        let _lock = lock();
        set_briefly("APP_PROXY");
    }
}

mod poisoned {
    use super::*;
    #[test]
    #[should_panic]
    fn a_poisons() {
        let _lock = lock();
        panic!();
    }
    #[test]
    fn b_reads() {
        let _lock = if CORRECT { Some(lock()) } else { LOCK.lock().ok() };
        assert!(!is_set("APP_PROXY"));
    }
    #[test]
    fn c_sets() {
        let _lock = lock();
        set_briefly("APP_PROXY");
    }
}

mod undone_by_a_helper {
    use super::*;
    #[test]
    fn a_reads() {
        let _lock = lock();
        assert!(!is_set("APP_PROXY"));
    }
    #[test]
    fn b_joins_too_late() {
        let held = lock();
        env::set_var("APP_PROXY", "1");
        let helper = std::thread::spawn(|| env::remove_var("APP_PROXY"));
        let _held = CORRECT.then_some(held);
        helper.join().unwrap();
    }
}
