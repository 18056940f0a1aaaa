pub fn socket_path() -> String {
    std::env::var("APP_SOCKET").unwrap_or_else(|_| "/run/app.sock".into())
}
