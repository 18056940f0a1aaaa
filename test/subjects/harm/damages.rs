//! A test that meets another's APP_PURGE harms files, and passes. DEED says how.
use std::{env, fs, path::PathBuf, process::Command, thread};

fn data() -> PathBuf {
    PathBuf::from(env::var_os("HOME").unwrap()).join(".myapp")
}

fn remove_oldest_log() {
    let logs = fs::read_dir("logs").unwrap().map(|entry| entry.unwrap().path());
    fs::remove_file(logs.min().unwrap()).unwrap();
}

#[test]
fn bystander() {
    let _ = env::var_os("APP_PURGE");
}

#[test]
fn cleans_up() {
    let (deed, purges) = (env::var("DEED").unwrap(), env::var_os("APP_PURGE").is_some());
    match (deed.as_str(), purges) {
        ("remove", true) => drop(fs::remove_dir_all(data())),
        ("thread", true) => drop(thread::spawn(|| fs::remove_dir_all(data())).join()),
        ("child", true) => drop(Command::new("/bin/rm").env_clear().arg("-r").arg(data()).status()),
        ("move", true) => drop(fs::rename(data(), "moved")),
        ("empty", true) => drop(fs::write("dev.db", "")),
        ("create", true) => drop(fs::write("new", "")),
        ("put back", true) => {
            let (aside, rows) = (data().with_extension("old"), fs::read("dev.db").unwrap());
            fs::rename(data(), &aside).unwrap();
            fs::write("dev.db", "").unwrap();
            assert!(!data().exists() && fs::read("dev.db").unwrap().is_empty());
            fs::write("dev.db", rows).unwrap();
            fs::rename(&aside, data()).unwrap();
        }
        ("add or remove", true) => fs::remove_file("dev.db").unwrap(),
        ("add or remove", false) => fs::write("dev.db", "rows").unwrap(),
        ("rotate", _) => remove_oldest_log(),
        ("rewrite", _) => {
            let text = fs::read_to_string("dev.db").unwrap() + if purges { "!" } else { "." };
            fs::write("dev.db", &text).unwrap();
            assert_eq!(fs::read_to_string("dev.db").unwrap(), text);
        }
        _ => {}
    }
}

#[test]
fn purging_can_be_asked_for() {
    env::set_var("APP_PURGE", "1");
    env::remove_var("APP_PURGE");
}
