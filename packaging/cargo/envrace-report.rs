//! `main` is in tools/envrace-report.c.
#![no_main]
