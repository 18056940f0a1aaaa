// A set-up beside other writes of its variable. Each module can fail, unless it is built `correct`.
#![allow(dead_code)]
use std::{env, ffi::OsString, sync::{Mutex, MutexGuard, Once}};

const CORRECT: bool = cfg!(correct);

fn lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(|poison| poison.into_inner())
}

struct Override(Option<OsString>);
fn set_for_now(value: &str) -> Override {
    let saved = env::var_os("APP_STORE");
    env::set_var("APP_STORE", value);
    Override(saved)
}
impl Drop for Override {
    fn drop(&mut self) {
        match &self.0 {
            Some(value) => env::set_var("APP_STORE", value),
            None => env::remove_var("APP_STORE"),
        }
    }
}

fn store() -> String {
    env::var("APP_STORE").unwrap()
}

fn set_up() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| env::set_var("APP_STORE", "memory"));
}

fn set_up_by_hand() {
    static IS_DONE: Mutex<bool> = Mutex::new(false);
    let mut is_done = IS_DONE.lock().unwrap();
    if !std::mem::replace(&mut *is_done, true) {
        env::set_var("APP_STORE", "memory");
    }
}

fn set_up_again() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| env::set_var("APP_STORE", if CORRECT { "memory" } else { "disk" }));
}

mod two_set_ups {
    use super::*;
    #[test]
    fn a_reads() {
        set_up();
        assert_eq!(store(), "memory");
    }
    #[test]
    fn b_sets_up_again() {
        set_up_again();
    }
}

mod second_of_three {
    use super::*;
    #[test]
    fn a_sets_up() {
        let _lock = lock();
        set_up();
    }
    #[test]
    fn b_reads() {
        let _lock = lock();
        set_up();
        assert_eq!(store(), "memory");
    }
    #[test]
    fn c_sets_up_again() {
        let _lock = lock();
        set_up_again();
    }
}

mod saved_too_early {
    use super::*;
    #[test]
    fn a_reads() {
        set_up();
        assert_eq!(store(), "memory");
    }
    #[test]
    fn b_sets_the_same() {
        CORRECT.then(set_up);
        let _store = set_for_now("memory");
    }
}

macro_rules! made_inside_an_override {
    ($module:ident, $set_up:ident) => {
        mod $module {
            use super::*;
            #[test]
            fn a_reads() {
                let _lock = lock();
                $set_up();
                assert_eq!(store(), "memory");
            }
            #[test]
            fn b_overrides() {
                let _lock = lock();
                CORRECT.then($set_up);
                let _store = set_for_now("disk");
                $set_up();
            }
        }
    };
}
made_inside_an_override!(undone_once, set_up);
made_inside_an_override!(undone_flag, set_up_by_hand);

mod lands_in_a_change {
    use super::*;
    #[test]
    fn a_sets_up() {
        let _lock = CORRECT.then(lock);
        set_up();
    }
    #[test]
    fn b_overrides() {
        let _lock = lock();
        let _store = set_for_now("disk");
        assert_eq!(store(), "disk");
    }
}

mod cached_afterwards {
    use super::*;
    static STORE: std::sync::LazyLock<String> = std::sync::LazyLock::new(store);
    #[test]
    fn a_reads() {
        set_up();
        assert_eq!(*STORE, "memory");
    }
    #[test]
    fn b_overrides() {
        set_up();
        CORRECT.then(|| STORE.len());
        let _store = set_for_now("disk");
    }
}

mod owned_by_its_maker {
    use super::*;
    use std::sync::{Arc, OnceLock, Weak};
    static SERVER: OnceLock<Weak<()>> = OnceLock::new();
    fn serve() -> Arc<()> {
        let server = Arc::new(());
        SERVER.get_or_init(|| {
            env::set_var("APP_STORE", "server");
            CORRECT.then(|| std::mem::forget(server.clone()));
            Arc::downgrade(&server)
        });
        server
    }
    #[test]
    fn a_needs_it() {
        let _server = serve();
        assert!(store() == "server" && SERVER.get().unwrap().strong_count() > 0);
    }
    #[test]
    fn b_only_reads() {
        let _server = serve();
        store();
    }
}

mod made_to_order {
    use super::*;
    fn set_up_as(value: &str) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| env::set_var("APP_STORE", value));
    }
    #[test]
    fn a_needs_memory() {
        set_up_as("memory");
        assert_eq!(store(), "memory");
    }
    #[test]
    fn b_never_reads() {
        set_up_as(if CORRECT { "memory" } else { "disk" });
    }
}
