//! `include_dir!` does not tell Cargo what it reads, so edits to the starter would go unnoticed.

fn main() {
    println!("cargo::rerun-if-changed=starter");
}
