//! A race each on a variable that is walked, on the folder and on the umask, under a filter.
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, LazyLock, Mutex};
use std::{env, fs};

static LOCK: LazyLock<Arc<Mutex<()>>> = LazyLock::new(Arc::default);

extern "C" {
    fn umask(mask: u32) -> u32;
}

#[test]
fn changes_all() {
    assert!(fs::read_to_string("/proc/self/status").unwrap().contains("Seccomp:\t2"));
    let _guard = LOCK.lock().unwrap();
    env::set_var("APP_MODE", "odd");
    env::remove_var("APP_MODE");
    let folder = env::current_dir().unwrap();
    env::set_current_dir("/").unwrap();
    env::set_current_dir(folder).unwrap();
    unsafe { umask(umask(0o777)) };
}

#[test]
fn walks() {
    assert!(env::vars_os().all(|(name, _)| name != "APP_MODE"));
}

#[test]
fn reads_the_folder() {
    assert!(env::current_dir().unwrap().parent().is_some());
}

#[test]
fn creates_a_file() {
    let path = env::temp_dir().join(format!("envrace-umask-{}", std::process::id()));
    let mode = fs::File::create(&path).unwrap().metadata().unwrap().permissions().mode();
    fs::remove_file(path).unwrap();
    assert_ne!(mode & 0o777, 0);
}
