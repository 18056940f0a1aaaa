// temp-env locks out only its own users, and the reader is not one.
use std::env;

#[test]
fn overrides() {
    temp_env::with_var("APP_URL", Some("odd"), || {
        assert_eq!(env::var("APP_URL").unwrap(), "odd");
    });
}

#[test]
fn reads_default() {
    assert!(env::var_os("APP_URL").is_none());
}
