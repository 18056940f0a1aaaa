// A reader fails only while two of its 48 writers are both under way.
use std::env;
#[test]
fn a_reads() {
    let set: Vec<_> = env::vars().filter(|(name, _)| name.starts_with("APP_")).collect();
    let has = |wanted| set.iter().any(|(name, _)| name == wanted);
    assert!(!(has("APP_a1") && has("APP_a2")));
}
macro_rules! writers {
    ($($test:ident)*) => { $(#[test] fn $test() {
        env::set_var(concat!("APP_", stringify!($test)), "1");
        env::remove_var(concat!("APP_", stringify!($test)));
    })* };
}
writers!(a1 a2 a3 a4 a5 a6 b1 b2 b3 b4 b5 b6 c1 c2 c3 c4 c5 c6 d1 d2 d3 d4 d5 d6
         e1 e2 e3 e4 e5 e6 f1 f2 f3 f4 f5 f6 g1 g2 g3 g4 g5 g6 h1 h2 h3 h4 h5 h6);
