fn main() {
    std::env::set_var("IN_BUILD_SCRIPT", "1"); // due: alone
}
