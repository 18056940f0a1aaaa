// No file outlasts a rerun, so subjects tell test/scenarios/journal.py what they did.

/// Returns how many earlier lines had the same text before their first tab.
fn journal(socket: impl AsRef<std::path::Path>, line: &str) -> usize {
    use std::io::{Read, Write};
    let mut server = std::os::unix::net::UnixStream::connect(socket).unwrap();
    let mut earlier = String::new();
    server.write_all(format!("{line}\n").as_bytes()).unwrap();
    server.read_to_string(&mut earlier).unwrap();
    earlier.parse().unwrap()
}
