// The reader's failure says whether the trace of its rerun has all its blocks.
use std::{env, fs, os::unix::fs::MetadataExt};
#[test]
fn a_reads() {
    let trace = fs::metadata(env::var("ENVRACE_TRACE").unwrap()).unwrap();
    let how = if trace.blocks() * 512 < trace.len() { "sparse" } else { "reserved" };
    assert!(env::var("APP_MODE").is_err(), "my trace is {how}");
}
#[test]
fn b_writes() {
    env::set_var("APP_MODE", "1");
    env::remove_var("APP_MODE");
}
