use rstest::rstest;
use std::env;

#[tokio::test]
async fn awaits_with_port_set() {
    env::set_var("PORT", "1");
    tokio::task::yield_now().await;
    assert_eq!(env::var("PORT").unwrap(), "1");
    env::remove_var("PORT");
}

#[rstest]
#[case::plain("80")]
#[case("443")]
fn falls_back_to(#[case] port: &str) {
    assert_eq!(env::var("PORT").unwrap_or(port.into()), port);
}
