//! The writer's first value only fails the reader. Its second sends the reader to the real HOME.
use std::{env, fs, path::PathBuf};

#[test]
fn cleans_up() {
    let own = env::temp_dir().join("cleans_up");
    fs::create_dir(&own).unwrap();
    let folder = match env::var("APP_STORE").as_deref() {
        Ok("home") => PathBuf::from(env::var_os("HOME").unwrap()).join(".myapp"),
        Ok(_) => own.join("missing"),
        Err(_) => own.clone(),
    };
    let removed = fs::remove_dir_all(folder);
    let _ = fs::remove_dir(own);
    removed.unwrap();
}

#[test]
fn stores_can_be_chosen() {
    env::set_var("APP_STORE", "cloud");
    env::set_var("APP_STORE", "home");
    env::remove_var("APP_STORE");
}
