pub mod config;

#[cfg(test)]
mod runner;
#[cfg(test)]
mod server;
