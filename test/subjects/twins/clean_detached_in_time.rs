// No thread is joined, but each is waited for under the lock, or takes the lock itself.
use std::{env, sync::mpsc, sync::Mutex, thread, time::Duration};
static ENV_LOCK: Mutex<()> = Mutex::new(());
#[test]
fn awaits_an_answer() {
    let _guard = ENV_LOCK.lock().unwrap();
    let (reply, answer) = mpsc::channel();
    thread::spawn(move || reply.send(env::var("APP_MODE").ok()));
    assert_eq!(answer.recv_timeout(Duration::from_secs(60)), Ok(None));
}
#[test]
fn ends_a_scope() {
    let _guard = ENV_LOCK.lock().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| env::set_var("APP_MODE", "even"));
    });
    env::remove_var("APP_MODE");
}
#[test]
fn leaves_the_lock_to_its_thread() {
    thread::spawn(|| {
        let _guard = ENV_LOCK.lock().unwrap();
        assert!(env::var("APP_MODE").is_err());
    });
    thread::sleep(Duration::from_millis(20));
}
#[test]
fn sets_mode() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
