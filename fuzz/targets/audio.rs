#![no_main]

// The usual hook aborts at once, even on a panic in symphonia that is caught and becomes an error. One that escapes still does.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |bytes: &[u8]| tonegraph_fuzz::audio(bytes));
