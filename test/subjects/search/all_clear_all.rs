// Each test removes every vendor's variables, sets its own, and asks which vendor it is.
// locked: they take turns.
use std::{env, sync::Mutex};
static TURN: Mutex<()> = Mutex::new(());
const VENDORS: usize = 12;

fn check(own: usize) {
    let _turn = cfg!(locked).then(|| TURN.lock().unwrap());
    for vendor in 0..VENDORS {
        env::remove_var(format!("VENDOR_{vendor}"));
        env::remove_var(format!("DETAIL_{vendor}"));
    }
    env::set_var(format!("VENDOR_{own}"), "1");
    env::set_var(format!("DETAIL_{own}"), "1");
    let found = (0..VENDORS).find(|vendor| env::var_os(format!("VENDOR_{vendor}")).is_some());
    assert_eq!(found, Some(own));
    env::remove_var(format!("DETAIL_{own}"));
    env::remove_var(format!("VENDOR_{own}"));
}

macro_rules! vendors {
    ($($name:ident $number:expr)*) => { $(#[test] fn $name() { check($number) })* };
}
vendors!(a 0 b 1 c 2 d 3 e 4 f 5 g 6 h 7 i 8 j 9 k 10 l 11);
