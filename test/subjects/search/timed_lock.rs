// A lock that gives up after a time, and lets its caller in. correct: it waits again instead.
use std::sync::{Condvar, Mutex};
use std::{env, time::Duration};
static BUSY: Mutex<bool> = Mutex::new(false);
static FREED: Condvar = Condvar::new();
struct Guard;
fn take() -> Guard {
    let mut busy = BUSY.lock().unwrap();
    while *busy {
        let (again, wait) = FREED.wait_timeout(busy, Duration::from_millis(100)).unwrap();
        busy = again;
        if wait.timed_out() && !cfg!(correct) {
            break;
        }
    }
    *busy = true;
    Guard
}
impl Drop for Guard {
    fn drop(&mut self) {
        *BUSY.lock().unwrap() = false;
        FREED.notify_one();
    }
}
mod tests {
    use super::*;
    #[test]
    fn a_reads() {
        let _guard = take();
        assert!(env::var("APP_MODE").is_err());
    }
    #[test]
    fn b_writes() {
        let _guard = take();
        env::set_var("APP_MODE", "1");
        env::remove_var("APP_MODE");
    }
}
mod own_worker {
    use super::*;
    #[test]
    fn awaits() {
        let _guard = take();
        env::set_var("APP_MODE", "1");
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(env::var("APP_MODE")));
        let answer = receiver.recv_timeout(Duration::from_millis(240));
        env::remove_var("APP_MODE");
        assert_ne!(answer, Ok(Err(env::VarError::NotPresent)));
    }
}
