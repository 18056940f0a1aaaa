//! A test needs what NEED names, at PLACE. It fails if it meets the value that FATAL names.
use std::io::{stdin, stdout, IsTerminal, Read, Write};
use std::{env, fs, net::TcpStream, os::unix::net::UnixStream, process::Command};

fn ask(mut server: impl Read + Write, question: &str) -> String {
    let mut answer = String::new();
    writeln!(server, "{question}").unwrap();
    server.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn reads_mode() {
    let place = env::var("PLACE").unwrap_or_default();
    match env::var("NEED").unwrap().as_str() {
        "port" => assert_eq!(ask(TcpStream::connect(place).unwrap(), "ping"), "ping"),
        "port or skip" if TcpStream::connect(&place).is_err() => return,
        "port if raced" if env::var_os("APP_MODE").is_some() => {
            TcpStream::connect(place).unwrap();
        }
        "socket" => assert_eq!(ask(UnixStream::connect(place).unwrap(), "ping"), "ping"),
        "shared file" => {
            fs::write("upload", "rows").unwrap();
            assert_eq!(ask(TcpStream::connect(place).unwrap(), "upload"), "rows");
            fs::remove_file("upload").unwrap();
        }
        "terminal" => {
            assert!(stdin().is_terminal() && stdout().is_terminal());
            fs::File::open("/dev/tty").unwrap();
        }
        "no terminal" => assert!(!stdin().is_terminal() && !stdout().is_terminal()),
        "namespaces" => {
            let script = "mount -t tmpfs own /mnt && mount --bind . /mnt && : >/mnt/new && rm new";
            let shell = ["--user", "--map-root-user", "--mount", "--net", "sh", "-c", script];
            assert!(Command::new("unshare").args(shell).status().unwrap().success());
        }
        "first run" => {
            let _ = env::var_os("APP_MODE");
            fs::create_dir("ran").unwrap();
        }
        _ => {}
    }
    assert_ne!(env::var("APP_MODE").ok(), Some(env::var("FATAL").unwrap()));
}

#[test]
fn sets_mode() {
    env::set_var("APP_MODE", "fast");
    env::remove_var("APP_MODE");
}
