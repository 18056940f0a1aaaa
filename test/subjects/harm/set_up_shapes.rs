//! Ways to set something up once for all tests. Each module is a suite, chosen by libtest's filter.
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};
use std::{env, process::Command, thread};

/// Tells the scenario if a test is shown an inherited value. A file would not outlast a rerun.
fn is_safe(value: &str) -> bool {
    if value.contains("inherited") {
        let mut witness = UnixStream::connect(env::var_os("WITNESS").unwrap()).unwrap();
        write!(witness, "{}", thread::current().name().unwrap()).unwrap();
    }
    !value.contains("inherited")
}
fn home() -> String {
    let home = env::var("HOME").unwrap();
    is_safe(&home);
    home
}
fn move_home() {
    env::set_var("HOME", format!("/scratch/{}", std::process::id()));
}
fn uses_home() {
    assert!(home().starts_with("/scratch"));
}
fn once(set_up: impl FnOnce()) {
    static DONE: Mutex<bool> = Mutex::new(false);
    let mut done = DONE.lock().unwrap();
    if !*done {
        set_up();
        *done = true;
    }
}
fn lock() -> MutexGuard<'static, ()> {
    static ENV_LOCK: Mutex<()> = Mutex::new(());
    ENV_LOCK.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// Three tests that ask for the set-up and then use it, and any further ones.
macro_rules! suite {
    ($name:ident, $set_up:expr, $check:expr $(, $more:item)*) => {
        mod $name {
            use super::*;
            fn set_up() { $set_up }
            fn check() { $check }
            #[test] fn a() { set_up(); check() }
            #[test] fn b() { set_up(); check() }
            #[test] fn c() { set_up(); check() }
            $($more)*
        }
    };
}

// ---- Correct ----

suite!(flag, once(move_home), uses_home());
suite!(once_lock, { static DONE: OnceLock<()> = OnceLock::new(); DONE.get_or_init(move_home); },
       uses_home());
suite!(lazy_helper, {
    static DONE: LazyLock<()> = LazyLock::new(|| thread::spawn(move_home).join().unwrap());
    *DONE
}, uses_home());
suite!(counter, {
    static CALLS: Mutex<usize> = Mutex::new(0);
    let mut calls = CALLS.lock().unwrap();
    *calls += 1;
    if *calls == 1 { move_home() }
}, uses_home());
suite!(stored_last, {
    static DONE: AtomicBool = AtomicBool::new(false);
    if !DONE.load(SeqCst) { move_home(); DONE.store(true, SeqCst) }
}, uses_home());
suite!(if_unset, if env::var_os("APP_ENV").is_none() { env::set_var("APP_ENV", "test") },
       assert_eq!(env::var("APP_ENV").unwrap(), "test"));
suite!(several, once(|| {
    env::set_var("OLD_HOME", env::var("HOME").unwrap());
    move_home();
    env::remove_var("DATABASE_URL");
    env::set_current_dir("/").unwrap();
}), {
    uses_home();
    assert!(is_safe(&env::var("DATABASE_URL").unwrap_or_default()));
    assert!(is_safe(env::current_dir().unwrap().to_str().unwrap()));
});
suite!(child, once(move_home), {
    let output = Command::new("sh").args(["-c", "echo $HOME"]).output().unwrap();
    assert!(is_safe(&String::from_utf8_lossy(&output.stdout)));
});
suite!(walk, once(move_home),
       assert!(env::vars().all(|(name, value)| name != "HOME" || is_safe(&value))));
suite!(restored, once(move_home), { let _guard = lock(); uses_home() }, #[test] fn overrides() {
    set_up();
    let _guard = lock();
    let saved = home();
    env::set_var("HOME", "/own");
    env::set_var("HOME", saved);
});

// ---- Racy ----

suite!(unlocked, once(move_home), uses_home(), #[test] fn overrides() {
    set_up();
    let saved = home();
    env::set_var("HOME", "/own");
    env::set_var("HOME", saved);
});
suite!(overwritten, once(move_home), { let _guard = lock(); uses_home() }, #[test] fn overrides() {
    set_up();
    let _guard = lock();
    env::set_var("HOME", "/own");
});
suite!(replaced_at_once, once(move_home), { let _guard = lock(); uses_home() }, #[test] fn _first() {
    let _guard = lock();
    set_up();
    env::set_var("HOME", "/own");
});
suite!(forgotten, once(move_home), uses_home(), #[test] fn forgets() { check() });
suite!(swapped, {
    static DONE: AtomicBool = AtomicBool::new(false);
    if !DONE.swap(true, SeqCst) { move_home() }
}, uses_home());
suite!(counted, {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    if CALLS.fetch_add(1, SeqCst) == 0 { move_home() }
}, uses_home());

/// The first test in moves HOME and the last one out puts it back, so who writes depends on the
/// order. The race is on APP_DRY_RUN.
mod shared_guard {
    use super::*;
    static USERS: Mutex<(usize, String)> = Mutex::new((0, String::new()));
    struct Isolated;
    fn isolate() -> Isolated {
        let mut users = USERS.lock().unwrap();
        users.0 += 1;
        if users.0 == 1 {
            users.1 = env::var("HOME").unwrap();
            move_home();
        }
        Isolated
    }
    impl Drop for Isolated {
        fn drop(&mut self) {
            let mut users = USERS.lock().unwrap();
            users.0 -= 1;
            if users.0 == 0 {
                env::set_var("HOME", &users.1);
            }
        }
    }
    #[test]
    fn dry_run() {
        let _isolated = isolate();
        env::set_var("APP_DRY_RUN", "1");
        uses_home();
        env::remove_var("APP_DRY_RUN");
    }
    #[test]
    fn resets() {
        let _isolated = isolate();
        uses_home();
        assert!(env::var_os("APP_DRY_RUN").is_none());
    }
}

/// Each test moves HOME before it asks for the cache, so no run ever caches the inherited one.
mod cached {
    use super::*;
    static CACHED: LazyLock<String> = LazyLock::new(home);
    fn expect(own: &str) {
        let _guard = lock();
        let saved = env::var("HOME").unwrap();
        env::set_var("HOME", own);
        let cached = CACHED.clone();
        env::set_var("HOME", saved);
        assert!(own == "/second" || cached == own);
    }
    #[test]
    fn first() {
        expect("/first");
    }
    #[test]
    fn second() {
        expect("/second");
    }
}

/// The reader looks at DATABASE_URL only once another test has allowed it to, and has moved it.
mod allowed {
    use super::*;
    #[test]
    fn a_reader() {
        let _guard = lock();
        if env::var_os("APP_ALLOW_RESET").is_some() {
            is_safe(&env::var("DATABASE_URL").unwrap());
            panic!("reset the database");
        }
    }
    #[test]
    fn b_writer() {
        let _guard = lock();
        env::set_var("DATABASE_URL", "scratch");
        env::set_var("APP_ALLOW_RESET", "1");
    }
}

/// The same, but the reader always looks, and only the two values together do harm.
mod armed {
    use super::*;
    #[test]
    fn a_reader() {
        let _guard = lock();
        let url = env::var("DATABASE_URL").unwrap();
        if env::var_os("APP_ALLOW_RESET").is_some() {
            is_safe(&url);
            panic!("reset the database");
        }
    }
    #[test]
    fn b_writer() {
        let _guard = lock();
        env::set_var("DATABASE_URL", "scratch");
        env::set_var("APP_ALLOW_RESET", "1");
    }
}
