#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = tonegraph_fuzz::capture(bytes));
