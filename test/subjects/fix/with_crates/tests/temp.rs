use std::env;

#[test]
fn inside_temp_env() {
    temp_env::with_var("ZONE", Some("north"), || {
        assert_eq!(env::var("ZONE").unwrap(), "north");
    });
}

#[test]
fn outside_temp_env() {
    assert!(env::var_os("ZONE").is_none());
}
