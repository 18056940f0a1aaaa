// A channel with room for one message lets one test in at a time.
use std::env;
use std::sync::mpsc::{sync_channel, Receiver, SyncSender};
use std::sync::{LazyLock, Mutex};
static TURN: LazyLock<(SyncSender<()>, Mutex<Receiver<()>>)> = LazyLock::new(|| {
    let (take, give_back) = sync_channel(1);
    (take, Mutex::new(give_back))
});
struct Turn;
fn take_turn() -> Turn {
    TURN.0.send(()).unwrap();
    Turn
}
impl Drop for Turn {
    fn drop(&mut self) {
        TURN.1.lock().unwrap().recv().unwrap();
    }
}
#[test]
fn overrides_mode() {
    let _turn = take_turn();
    env::set_var("APP_MODE", "odd");
    assert_eq!(env::var("APP_MODE").unwrap(), "odd");
    env::remove_var("APP_MODE");
}
#[test]
fn reads_mode() {
    let _turn = take_turn();
    assert!(env::var_os("APP_MODE").is_none());
}
