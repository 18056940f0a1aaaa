// Each test has settings of its own, so a cell keeps only what its own test saw.
use once_cell::sync::OnceCell;
use std::{env, sync::Mutex};

static ENV_LOCK: Mutex<()> = Mutex::new(());

#[derive(Default)]
struct Settings(OnceCell<String>);

impl Settings {
    fn url(&self) -> &str {
        self.0.get_or_init(|| env::var("APP_URL").unwrap_or("usual".into()))
    }
}

#[test]
fn overrides() {
    let _guard = ENV_LOCK.lock().unwrap();
    env::set_var("APP_URL", "odd");
    assert_eq!(Settings::default().url(), "odd");
    env::remove_var("APP_URL");
}

#[test]
fn reads_default() {
    let _guard = ENV_LOCK.lock().unwrap();
    assert_eq!(Settings::default().url(), "usual");
}
