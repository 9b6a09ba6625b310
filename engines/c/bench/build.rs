//! Compiles the C side of the benchmark.

fn main() {
    println!("cargo::rerun-if-changed=src/frame.c");
    println!("cargo::rerun-if-changed=../include/instep.h");
    cc::Build::new()
        .file("src/frame.c")
        .include("../include")
        .flag("-Wno-unused-parameter")
        .compile("frame");
}
