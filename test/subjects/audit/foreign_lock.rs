//! Two tests that use a static whose name and type say nothing of a lock. With `--cfg plain` they
//! share only a list of strings.
use std::sync::{LazyLock, Mutex};

extern "C" {
    fn tzset();
}

type Turns = Vec<Box<dyn std::any::Any + Send + Sync>>;
static SHELF: LazyLock<Turns> = LazyLock::new(|| vec![Box::new(Mutex::new(()))]);
static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn take_turn() -> Option<impl Sized> {
    NAMES.lock().unwrap().push("turn".into());
    (!cfg!(plain)).then(|| SHELF[0].downcast_ref::<Mutex<()>>().unwrap().lock())
}

#[test]
fn a_writes() {
    let _held = take_turn();
    std::env::set_var("SETTING", "1");
}

#[test]
fn b_reads() {
    let _held = take_turn();
    unsafe { tzset() }
}
