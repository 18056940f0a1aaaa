// The reader asks its terminal what it is, as colour libraries do, and waits for the answer.
use std::io::{IsTerminal, Read, Write};
use std::{env, fs::File, process::Command};

fn ask(mut terminal: File) {
    let mut stty = Command::new("stty");
    stty.args(["-icanon", "-echo", "min", "1"]).stdin(terminal.try_clone().unwrap());
    assert!(stty.status().unwrap().success());
    terminal.write_all(b"\x1b[c").unwrap();
    assert!(terminal.bytes().any(|byte| byte.unwrap() == b'c'));
}

#[test]
fn reads() {
    if std::io::stdout().is_terminal() {
        ask(File::options().read(true).write(true).open("/dev/tty").unwrap());
    }
    assert!(env::var_os("APP_MODE").is_none());
}

#[test]
fn writes() {
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
}
