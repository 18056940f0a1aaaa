//! Forks beside a busy writer, until a child inherits std's lock closed and hangs.
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{env, fs, thread};

extern "C" {
    fn fork() -> i32;
    fn waitpid(pid: i32, status: *mut i32, flags: i32) -> i32;
    fn kill(pid: i32, signal: i32) -> i32;
    fn _exit(code: i32) -> !;
}

static STOPS: AtomicBool = AtomicBool::new(false);

/// A child either ends, or falls asleep on the lock.
fn hangs(pid: i32) -> bool {
    loop {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        match stat.rsplit(") ").next().unwrap().as_bytes()[0] {
            b'S' => return true,
            b'Z' => return false,
            _ => thread::yield_now(),
        }
    }
}

fn fork_reader() -> bool {
    unsafe {
        let pid = fork();
        if pid == 0 {
            _exit(env::var_os("TOOL_DETACH").is_some() as i32)
        }
        let hung = hangs(pid);
        kill(pid, 9);
        waitpid(pid, &mut 0, 0);
        hung
    }
}

fn main() {
    env::set_var("PAGE_STYLE", "wide");
    let writer = thread::spawn(|| {
        while !STOPS.load(SeqCst) {
            env::set_var("PAGE_STYLE", "wide");
        }
    });
    while !fork_reader() {}
    STOPS.store(true, SeqCst);
    writer.join().unwrap();
}
