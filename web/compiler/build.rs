//! `include_dir!` does not tell Cargo what it reads, so edits to the embedded folders would go unnoticed.

fn main() {
    println!("cargo::rerun-if-changed=../../targets");
    println!("cargo::rerun-if-changed=../../engine-src");
    println!("cargo::rerun-if-changed=../../examples");
}
