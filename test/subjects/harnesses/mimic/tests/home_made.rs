//! A harness of the project's own, which shows nothing of where its tests begin.
use std::env;

fn main() {
    for value in ["first", "second"] {
        env::set_var("APP_URL", value);
        assert_eq!(env::var("APP_URL").as_deref(), Ok(value));
    }
}
