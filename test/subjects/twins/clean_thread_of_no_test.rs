// A thread that starts before main serves every test, and they take turns.
use std::sync::mpsc::{channel, Sender};
use std::sync::{Mutex, OnceLock};
use std::{env, thread};

static ENV_LOCK: Mutex<()> = Mutex::new(());
static REQUESTS: OnceLock<Mutex<Sender<Sender<bool>>>> = OnceLock::new();

extern "C" fn start_server() {
    let (requests, queue) = channel::<Sender<bool>>();
    thread::spawn(move || {
        for reply in queue {
            reply.send(env::var_os("APP_MODE").is_some()).unwrap();
        }
    });
    REQUESTS.set(Mutex::new(requests)).unwrap();
}

#[used]
#[cfg_attr(target_os = "linux", link_section = ".init_array")]
#[cfg_attr(target_os = "macos", link_section = "__DATA,__mod_init_func")]
static AT_START: extern "C" fn() = start_server;

fn server_sees_mode() -> bool {
    let (reply, answer) = channel();
    REQUESTS.get().unwrap().lock().unwrap().send(reply).unwrap();
    answer.recv().unwrap()
}

#[test]
fn asks_for_default() {
    let _held = ENV_LOCK.lock().unwrap();
    assert!(!server_sees_mode());
}

#[test]
fn sets_mode() {
    let _held = ENV_LOCK.lock().unwrap();
    env::set_var("APP_MODE", "odd");
    assert!(server_sees_mode());
    env::remove_var("APP_MODE");
}
