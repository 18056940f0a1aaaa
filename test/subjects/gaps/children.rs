// Children that leave no record, and processes that are killed. Run one test at a time.
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::{env, ffi::OsStr, io::BufRead, io::BufReader};

extern "C" {
    fn killpg(group: i32, signal: i32) -> i32;
    fn raise(signal: i32) -> i32;
}
const SIGKILL: i32 = 9;

// The loader waits for ever on the named pipe "stall", before it gets to the library.
fn stalled(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("LD_PRELOAD", format!("./stall:{}", env::var("LD_PRELOAD").unwrap()));
    command
}

fn end(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn helper() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.arg("--list").stdout(Stdio::null()).stderr(Stdio::null());
    command
}

#[test]
fn killed_as_it_starts() {
    end(stalled("cat").spawn().unwrap());
    end(stalled(env::current_exe().unwrap()).spawn().unwrap());
    end(unsafe { stalled("cat").pre_exec(|| Ok(())) }.spawn().unwrap());
    let mut leader = stalled("cat").process_group(0).spawn().unwrap();
    unsafe { killpg(leader.id() as i32, SIGKILL) };
    leader.wait().unwrap();
}

#[test]
fn killed_but_static() {
    end(Command::new("./static").arg("SHARED").stdout(Stdio::null()).spawn().unwrap());
}

#[test]
fn out_of_reach() {
    assert!(helper().env("ENVRACE_TRACE", "missing/trace.bin").status().unwrap().success());
}

#[test]
fn another_user() {
    assert!(helper().uid(65534).status().unwrap().success());
}

#[test]
fn waits() {
    println!("waiting");
    std::io::stdin().read_line(&mut String::new()).unwrap();
}

#[test]
fn kills_its_helper() {
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", "waits", "--nocapture"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("waiting")));
    end(child);
}

#[test]
fn is_killed() {
    unsafe { raise(SIGKILL) };
}
