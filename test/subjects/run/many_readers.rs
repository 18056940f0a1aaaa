// Two locked writers and forty unlocked readers of one variable. Each process that runs a writer
// adds its id to the file $JOURNAL.
use std::{env, process, sync::Mutex};

include!("../journal.rs");

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn set_briefly(value: &str) {
    journal(env::var("JOURNAL").unwrap(), &process::id().to_string());
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_MODE", value);
    env::remove_var("APP_MODE");
}

#[test]
fn sets_fast() {
    set_briefly("fast");
}

#[test]
fn sets_slow() {
    set_briefly("slow");
}

macro_rules! readers {
    ($($group:ident)*) => {$(
        mod $group {
            readers!(@ a b c d e);
        }
    )*};
    (@ $($name:ident)*) => {$(
        #[test]
        fn $name() {
            assert!(std::env::var_os("APP_MODE").is_none());
        }
    )*};
}
readers!(g0 g1 g2 g3 g4 g5 g6 g7);
