// Only the writer holds the async mutex.
use std::env;
use tokio::sync::Mutex;

static ENV_LOCK: Mutex<()> = Mutex::const_new(());

#[tokio::test]
async fn overrides() {
    let _guard = ENV_LOCK.lock().await;
    env::set_var("APP_URL", "odd");
    tokio::task::yield_now().await;
    assert_eq!(env::var("APP_URL").unwrap(), "odd");
    env::remove_var("APP_URL");
}

#[tokio::test]
async fn reads_default() {
    assert!(env::var_os("APP_URL").is_none());
}
