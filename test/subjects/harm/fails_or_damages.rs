//! Each test moves HOME for a while. Under the other's HOME, one fails. Where the other puts the
//! real one back in between, it removes the real ~/.myapp.
use std::{env, fs, path::Path};

fn with_home(name: &str, body: impl FnOnce(&Path)) {
    let (old, own) = (env::var_os("HOME").unwrap(), env::temp_dir().join(name));
    fs::create_dir_all(own.join(".myapp")).unwrap();
    env::set_var("HOME", &own);
    body(&own);
    env::set_var("HOME", old);
    fs::remove_dir_all(own).unwrap();
}

fn data() -> String {
    env::var("HOME").unwrap() + "/.myapp"
}

#[test]
fn cleans_up() {
    with_home("cleans_up", |own| {
        let _ = fs::remove_dir_all(data());
        assert!(!own.join(".myapp").exists());
    });
}

#[test]
fn finds_data() {
    with_home("finds_data", |own| assert!(Path::new(&data()).starts_with(own)));
}
