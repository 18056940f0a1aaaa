// Two scoped threads of one test set and read APP_SHARD.
use std::{env, thread};
#[test]
fn fans_out() {
    thread::scope(|scope| {
        scope.spawn(|| env::set_var("APP_SHARD", "1"));
        scope.spawn(|| println!("{:?}", env::var_os("APP_SHARD")));
    });
}
