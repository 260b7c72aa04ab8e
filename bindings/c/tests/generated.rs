//! Holds the header and the C# declarations to the source. `UPDATE_BINDINGS=1` writes them anew.

use std::path::Path;

fn assert_is_current(path: &str, generated: &str) {
    if std::env::var_os("UPDATE_BINDINGS").is_some() {
        std::fs::write(path, generated).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap();
    assert!(stored.lines().eq(generated.lines()), "{path} is out of date: run this test with UPDATE_BINDINGS=1");
}

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut header = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate().unwrap().write(&mut header);
    assert_is_current("include/tonegraph.h", &String::from_utf8(header).unwrap());
}

#[test]
fn the_csharp_declarations_are_current() {
    let mut sources: Vec<_> = Path::new("src").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.sort();
    let mut builder = csbindgen::Builder::default();
    for source in sources {
        builder = builder.input_extern_file(source);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Native.g.cs");
    builder
        .csharp_dll_name("tonegraph_c")
        .csharp_namespace("Tonegraph.Native")
        .csharp_class_name("Calls")
        .csharp_class_accessibility("public")
        // Unity has no unmanaged function pointers.
        .csharp_use_function_pointer(false)
        .csharp_generate_const_filter(|name| name.starts_with("TG_"))
        .generate_csharp_file(&path)
        .unwrap();
    assert_is_current("../csharp/Tonegraph/Native.g.cs", &std::fs::read_to_string(path).unwrap());
}
