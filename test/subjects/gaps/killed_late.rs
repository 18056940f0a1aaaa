// Many correct tests under a lock behind a pointer. The last kills the process.
use std::env;
use std::sync::{Arc, LazyLock, Mutex};

extern "C" {
    fn raise(signal: i32) -> i32;
}

static ENV_LOCK: LazyLock<Arc<Mutex<()>>> = LazyLock::new(Arc::default);

macro_rules! tests {
    ($($name:ident)*) => { $( #[test] fn $name() {
        let _held = ENV_LOCK.lock().unwrap();
        env::set_var("SETTING", stringify!($name));
        assert_eq!(env::var("SETTING").unwrap(), stringify!($name));
        env::remove_var("SETTING");
    } )* };
}
tests!(a b c d e f g h i j k l m n o p q r s t u v w x y);

#[test]
fn z_is_killed() {
    unsafe { raise(9) };
}
