//! Each test but `writer` starts a child in its own way. Run one of them beside `writer`.
use std::{env, os::unix::process::CommandExt, process::Command};

extern "C" {
    fn fork() -> i32;
    fn waitpid(pid: i32, status: *mut i32, flags: i32) -> i32;
    fn _exit(code: i32) -> !;
    fn alarm(seconds: u32) -> u32;
}

fn start_tool(before_exec: impl Fn() -> bool + Send + Sync + 'static) {
    let mut tool = Command::new("/bin/sh");
    unsafe {
        tool.args(["-c", ":"]).pre_exec(move || {
            alarm(1);
            before_exec();
            Ok(())
        })
    };
    assert!(tool.status().unwrap().success());
}

#[test]
fn reads_after_fork() {
    let mut status = -1;
    unsafe {
        let pid = fork();
        if pid == 0 {
            alarm(1);
            _exit(env::var_os("TOOL_DETACH").is_some() as i32)
        }
        waitpid(pid, &mut status, 0);
    }
    assert_eq!(status, 0);
}

#[test]
fn reads_in_pre_exec() {
    start_tool(|| env::var_os("TOOL_DETACH").is_some());
}

#[test]
fn reads_before_fork() {
    let detach = env::var_os("TOOL_DETACH").is_some();
    start_tool(move || detach);
}

#[test]
fn writer() {
    env::set_var("PAGE_STYLE", "wide");
    env::remove_var("PAGE_STYLE");
}
