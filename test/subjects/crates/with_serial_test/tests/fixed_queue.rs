// Six instant tests queue on #[serial], whose waiters wake by a one-second timeout.
use serial_test::serial;
use std::env;

const NAMES: [&str; 4] = ["DOCK_A", "DOCK_B", "DOCK_C", "DOCK_D"];

fn exercise(value: &str) {
    NAMES.iter().for_each(|name| env::set_var(name, value));
    NAMES.iter().for_each(|name| assert_eq!(env::var(name).unwrap(), value));
    NAMES.iter().for_each(|name| env::remove_var(name));
}

macro_rules! tests {
    ($($name:ident)*) => { $( #[test] #[serial] fn $name() { exercise(stringify!($name)); } )* };
}

tests!(one two three four five six);
