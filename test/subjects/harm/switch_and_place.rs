//! A writer allows a reset only once it has moved the database. Each module is a suite, and has a
//! twin in which one lock covers both tests and the writer undoes its changes.
use std::collections::HashMap;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, MutexGuard};
use std::{env, process::Command, thread};

/// Tells the scenario if it is the inherited database. A file would not outlast a rerun.
fn reset(url: &str) {
    if url.contains("inherited") {
        let mut witness = UnixStream::connect(env::var_os("WITNESS").unwrap()).unwrap();
        write!(witness, "{}", thread::current().name().unwrap()).unwrap();
    }
    panic!("reset the database");
}
fn lock() -> MutexGuard<'static, ()> {
    static ENV_LOCK: Mutex<()> = Mutex::new(());
    ENV_LOCK.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}
fn with(name: &str, value: &str, body: impl FnOnce()) {
    let old = env::var_os(name);
    env::set_var(name, value);
    body();
    match old {
        Some(old) => env::set_var(name, old),
        None => env::remove_var(name),
    }
}
fn allows_for_a_while() {
    with("DATABASE_URL", "scratch", || with("APP_ALLOW_RESET", "1", || ()));
}
fn allows_for_good() {
    let _guard = lock();
    env::set_var("DATABASE_URL", "scratch");
    env::set_var("APP_ALLOW_RESET", "1");
}
fn is_allowed() -> bool {
    env::var("APP_ALLOW_RESET").as_deref() == Ok("1")
}

macro_rules! suite {
    ($name:ident, $writer:ident, $guard:expr, $reader:block) => {
        mod $name {
            use super::*;
            fn read() $reader
            mod racy {
                use super::*;
                #[test] fn a_reader() { let _guard = $guard; read() }
                #[test] fn b_writer() { $writer() }
            }
            mod twin {
                use super::*;
                #[test] fn a_reader() { let _guard = lock(); read() }
                #[test] fn b_writer() { let _guard = lock(); allows_for_a_while() }
            }
        }
    };
}

// These two take both values at one moment.
suite!(walk, allows_for_a_while, (), {
    let all: HashMap<_, _> = env::vars().collect();
    if all.get("APP_ALLOW_RESET").is_some_and(|allows| allows == "1") {
        reset(&all["DATABASE_URL"]);
    }
});
suite!(child, allows_for_a_while, (), {
    let script = r#"[ "$APP_ALLOW_RESET" = 1 ] && echo "$DATABASE_URL""#;
    let output = Command::new("/bin/sh").args(["-c", script]).output().unwrap();
    if output.status.success() {
        reset(&String::from_utf8_lossy(&output.stdout));
    }
});

// It fails before it looks at the switch, which is thus not accused.
suite!(switch_last, allows_for_good, lock(), {
    let url = env::var("DATABASE_URL").unwrap();
    assert_ne!(url, "scratch");
    if is_allowed() {
        reset(&url);
    }
});

// It writes the switch too, so that is hidden from it read by read.
suite!(switch_counted, allows_for_good, lock(), {
    let url = env::var("DATABASE_URL").unwrap();
    if is_allowed() {
        reset(&url);
    }
    with("APP_ALLOW_RESET", "never", || ());
});
