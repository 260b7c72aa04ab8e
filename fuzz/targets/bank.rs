#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tonegraph_fuzz::bank(bytes);
});
