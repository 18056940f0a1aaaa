// Two copies of `reads` would fail each other, over the port and over the file.
use std::{env, fs::File, net::TcpListener};

#[test]
fn reads() {
    let _server = TcpListener::bind(format!("127.0.0.1:{}", env::var("PORT").unwrap())).unwrap();
    File::create_new("pid").unwrap();
    let mode = env::var("MODE");
    std::fs::remove_file("pid").unwrap();
    assert_ne!(mode, env::var("FATAL"));
}

#[test]
fn writes() {
    for mode in 1..6 {
        env::set_var("MODE", mode.to_string());
    }
    env::remove_var("MODE");
}
