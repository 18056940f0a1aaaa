//! Writers of one variable each under some kind of Mutex, and a reader of all under none.
use std::env;
use std::sync::{Arc, LazyLock, Mutex};

static PLAIN: Mutex<()> = Mutex::new(());
static LAZY: LazyLock<Mutex<Vec<u8>>> = LazyLock::new(Mutex::default);
static SHARED: LazyLock<Arc<Mutex<()>>> = LazyLock::new(Arc::default);

fn change_under<T>(lock: &Mutex<T>, name: &str) {
    let _guard = lock.lock().unwrap();
    env::set_var(name, "1");
    env::remove_var(name);
}

#[test]
fn writes() {
    change_under(&PLAIN, "UNDER_PLAIN");
    change_under(&LAZY, "UNDER_LAZY");
    change_under(&SHARED, "UNDER_SHARED");
}

#[test]
fn reads() {
    for name in ["UNDER_PLAIN", "UNDER_LAZY", "UNDER_SHARED"] {
        assert!(env::var_os(name).is_none());
    }
}

// One test at a time, each of these mutexes takes the address of the last, as libtest's own does.
macro_rules! with_a_mutex_of_their_own {
    ($($test:ident)*) => {$(
        #[test]
        fn $test() {
            change_under(&Mutex::new(()), "UNDER_OWN");
        }
    )*};
}
with_a_mutex_of_their_own!(own_1 own_2 own_3 own_4 own_5 own_6);
