// The reads happen on worker threads while each test holds the async mutex.
use std::env;
use tokio::sync::Mutex;

static ENV_LOCK: Mutex<()> = Mutex::const_new(());

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn overrides() {
    let _guard = ENV_LOCK.lock().await;
    env::set_var("APP_URL", "odd");
    let seen = tokio::spawn(async { env::var("APP_URL") });
    assert_eq!(seen.await.unwrap().unwrap(), "odd");
    env::remove_var("APP_URL");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn reads_default() {
    let _guard = ENV_LOCK.lock().await;
    let seen = tokio::spawn(async { env::var_os("APP_URL") });
    assert!(seen.await.unwrap().is_none());
}
