fn main() {
    // Its threads and its exit and signal handlers outlive any `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // CUDA programs ask for it by this name, so that one copy serves all of a process's libraries.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libgridstep.so");
    // The loader exports some of the same names.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
}
