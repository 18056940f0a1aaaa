//! As src/main.rs. From `cargo run`: S1 and S2 alone, S3 threaded, S4 and S5 unsound, S6 and S7 not
//! run. From `cargo test`: S7 unsound. No state depends on how long a sleep takes.
use std::{env, net::ToSocketAddrs, sync::mpsc, thread, time::Duration};
fn main() {
    env::set_var("S1_BEFORE_THREADS", "1"); // sound: one thread
    thread::spawn(|| ()).join().unwrap();
    env::set_var("S2_AFTER_JOIN", "1"); // sound: one thread again
    let (tx, rx) = mpsc::channel::<()>();
    let idle = thread::spawn(move || {
        let _ = rx.recv();
    });
    env::set_var("S3_IDLE_THREAD", "1"); // another thread is alive, reads nothing today
    drop(tx);
    idle.join().unwrap();
    let dns = thread::spawn(|| {
        for _ in 0..20 {
            let _ = "localhost:80".to_socket_addrs();
            thread::sleep(Duration::from_millis(2));
        }
    });
    thread::sleep(Duration::from_millis(10));
    env::set_var("S4_DURING_DNS", "1"); // another thread is in getaddrinfo
    dns.join().unwrap();
    let tz = thread::spawn(|| {
        for _ in 0..20 {
            stamp();
            thread::sleep(Duration::from_millis(2));
        }
    });
    thread::sleep(Duration::from_millis(10));
    env::set_var("S5_DURING_TZSET", "1"); // unsound: another thread calls tzset
    tz.join().unwrap();
    if env::args().count() > 5 {
        env::set_var("S6_NEVER_RUNS", "1");
    }
}
fn stamp() {
    extern "C" {
        fn tzset();
    }
    unsafe { tzset() }
}
#[test]
fn sets_own() {
    env::set_var("S7_TEST", "1");
    env::remove_var("S7_TEST");
}
#[test]
fn stamps() {
    stamp();
}
#[test]
fn unrelated() {}
