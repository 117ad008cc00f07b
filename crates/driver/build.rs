fn main() {
    // Its threads and its exit and signal handlers outlive any `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // The loader exports some of the same names.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
}
