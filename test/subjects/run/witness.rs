// A racy pair that notes each of its executions at the socket $JOURNAL, and a test that can fail.
// With $HANG, a FIFO, the writer's executions after the first $HANG_AFTER start a child, send both
// process ids, and hang.
use std::{env, fs, process, thread};

include!("../journal.rs");

fn note(test: &str) -> usize {
    let line = format!(
        "{test}\t{}\t{}\t{}",
        env::current_dir().unwrap().display(),
        env::var("APP_TOKEN").map_or(0, |token| token.len()),
        env::args().any(|word| word == "--include-ignored"),
    );
    journal(env::var("JOURNAL").unwrap(), &line)
}

fn hang_if_asked(earlier: usize) {
    let Ok(fifo) = env::var("HANG") else { return };
    if earlier >= env::var("HANG_AFTER").unwrap().parse().unwrap() {
        let child = process::Command::new("/bin/sleep").arg("300").spawn().unwrap();
        fs::write(fifo, format!("{} {}\n", process::id(), child.id())).unwrap();
        thread::sleep(std::time::Duration::from_secs(300));
    }
}

#[test]
fn a_reads_mode() {
    note("a_reads_mode");
    assert!(env::var_os("APP_MODE").is_none(), "the mode must be unset");
}

#[test]
fn b_sets_mode() {
    let earlier = note("b_sets_mode");
    if earlier > 0 {
        hang_if_asked(earlier);
    }
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
    hang_if_asked(earlier);
}

#[test]
fn unrelated() {
    note("unrelated");
    assert!(env::var_os("BREAK_UNRELATED").is_none());
}
