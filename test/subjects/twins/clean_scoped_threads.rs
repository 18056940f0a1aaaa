// The end of a scope, which joins no thread, orders the write before the read.
use std::{env, thread};
#[test]
fn fans_out() {
    thread::scope(|scope| {
        scope.spawn(|| env::set_var("APP_SHARD", "1"));
    });
    thread::scope(|scope| {
        scope.spawn(|| assert!(env::var_os("APP_SHARD").is_some()));
    });
}
