// Both tests go through temp-env.
use std::env;

#[test]
fn overrides() {
    temp_env::with_var("APP_URL", Some("odd"), || {
        assert_eq!(env::var("APP_URL").unwrap(), "odd");
    });
}

#[test]
fn reads_default() {
    temp_env::with_var_unset("APP_URL", || assert!(env::var_os("APP_URL").is_none()));
}
