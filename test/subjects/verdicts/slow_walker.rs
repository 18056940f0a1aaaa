// A slow test that walks the environment, and ten writers that have nothing to do with each other.
// harmful: one value fails it. masked: unless OVERRIDE is set too. related: a test names both.
// fails: another test fails through J.
// locked: the writers exclude each other, by a lock that no trace shows.
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

include!("../journal.rs");

fn change(name: &str) {
    static LOCKS: OnceLock<Vec<Arc<Mutex<()>>>> = OnceLock::new();
    let _held = cfg!(locked).then(|| LOCKS.get_or_init(|| vec![Arc::default()])[0].lock());
    std::env::set_var(name, "changed");
    std::env::remove_var(name);
}

macro_rules! writers {
    ($($test:ident $name:literal)*) => { $(#[test] fn $test() { change($name) })* };
}

writers!(sets_a_base "BASE" sets_an_override "OVERRIDE" sets_c "C" sets_d "D" sets_e "E"
         sets_f "F" sets_g "G" sets_h "H" sets_i "I" sets_j "J");

#[test]
fn walks_slowly() {
    let all: HashMap<String, String> = std::env::vars().collect();
    let seen: Vec<&str> = all.iter().filter(|(_, v)| *v == "changed").map(|(n, _)| &n[..]).collect();
    journal(&all["JOURNAL"], &seen.join(" "));
    std::thread::sleep(std::time::Duration::from_millis(150));
    let is_masked = cfg!(masked) && all.contains_key("OVERRIDE");
    assert!(!cfg!(harmful) || is_masked || !all.contains_key("BASE"));
}

#[cfg(fails)]
#[test]
fn needs_default() {
    assert!(std::env::var_os("J").is_none());
}

#[cfg(related)]
#[test]
fn names_both() {
    std::hint::black_box(std::env::var_os("OVERRIDE").or(std::env::var_os("BASE")));
}
