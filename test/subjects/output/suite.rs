// One race on APP_SOCKET. Each --cfg adds or removes something.
use std::sync::Mutex;

static ENV_LOCK: Mutex<()> = Mutex::new(());

fn socket_path() -> Option<String> {
    std::env::var("APP_SOCKET").ok() // the read
}

#[test]
fn overrides_the_socket() {
    let _held = ENV_LOCK.lock();
    std::env::set_var("APP_SOCKET", "elsewhere"); // the write
    std::env::remove_var("APP_SOCKET");
}

#[test]
fn uses_the_default() {
    #[cfg(fixed)]
    let _held = ENV_LOCK.lock();
    assert!(socket_path().is_none());
}

#[cfg(newcomer)]
#[test]
fn was_added_later() {
    assert!(socket_path().is_none());
}

#[test]
fn changes_the_level() {
    let _held = ENV_LOCK.lock();
    std::env::set_var("APP_LEVEL", "high");
    std::env::remove_var("APP_LEVEL");
}

#[test]
fn reads_the_level() {
    #[cfg(not(second_race))]
    let _held = ENV_LOCK.lock();
    assert!(std::env::var_os("APP_LEVEL").is_none());
}
