use serial_test::serial;
use std::env;

#[test]
#[serial(region)]
fn is_marked() {
    env::set_var("REGION", "east");
    assert_eq!(env::var("REGION").unwrap(), "east");
    env::remove_var("REGION");
}

#[test]
fn unmarked_reader() {
    assert!(env::var_os("REGION").is_none());
}

#[test]
fn unmarked_writer() {
    env::set_var("REGION", "west");
    assert_eq!(env::var("REGION").unwrap(), "west");
    env::remove_var("REGION");
}

#[test]
fn unmarked_reader_of_shard() {
    assert!(env::var_os("SHARD").is_none());
}

#[test]
fn unmarked_writer_of_shard() {
    env::set_var("SHARD", "1");
    env::remove_var("SHARD");
}
