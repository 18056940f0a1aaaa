// One worker thread, started by whichever test comes first, reads on behalf of all.
use std::env;
use std::sync::{mpsc, Mutex, OnceLock};
static ENV_LOCK: Mutex<()> = Mutex::new(());
static WORKER: OnceLock<mpsc::Sender<mpsc::Sender<bool>>> = OnceLock::new();
fn is_offline() -> bool {
    let worker = WORKER.get_or_init(|| {
        let (worker, requests) = mpsc::channel::<mpsc::Sender<bool>>();
        std::thread::spawn(move || {
            for reply in requests {
                reply.send(env::var_os("APP_OFFLINE").is_some()).unwrap();
            }
        });
        worker
    });
    let (reply, answer) = mpsc::channel();
    worker.send(reply).unwrap();
    answer.recv().unwrap()
}
#[test]
fn default_is_online() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert!(!is_offline());
}
#[test]
fn goes_offline() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_OFFLINE", "1");
    assert!(is_offline());
    env::remove_var("APP_OFFLINE");
}
