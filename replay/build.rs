//! Names the systems on which the check can stand in for the C library: `src/check/machine`.

fn main() {
    let target = |what| std::env::var(format!("CARGO_CFG_TARGET_{what}")).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_stand_ins)");
    if (&*target("OS"), &*target("ENV"), &*target("POINTER_WIDTH")) == ("linux", "gnu", "64")
        && matches!(&*target("ARCH"), "x86_64" | "aarch64")
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-cfg=has_stand_ins");
    }
}
