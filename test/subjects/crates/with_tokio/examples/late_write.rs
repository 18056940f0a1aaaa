// The runtime's threads are there before the first line of main.
#[tokio::main(worker_threads = 2)]
async fn main() {
    tokio::spawn(async {}).await.unwrap();
    std::env::set_var("APP_URL", "late");
}
