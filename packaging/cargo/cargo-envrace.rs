//! `main` is in tools/envrace.c.
#![no_main]
