use crate::config::socket_path;

#[test]
fn uses_default_socket() {
    assert_eq!(socket_path(), "/run/app.sock");
}
