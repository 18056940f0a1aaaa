pub fn colour() -> String {
    crate::setting("COLOUR").unwrap_or_default()
}

#[cfg(test)]
mod tests {
    mod nested {
        #[test]
        fn has_no_colour() {
            assert_eq!(crate::config::colour::colour(), "");
        }

        #[test]
        fn calls_another_test() {
            has_no_colour();
            std::env::set_var("COLOUR", "blue");
            assert_eq!(crate::config::colour::colour(), "blue");
            std::env::remove_var("COLOUR");
        }
    }
}
