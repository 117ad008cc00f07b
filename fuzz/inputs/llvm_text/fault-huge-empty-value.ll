define ptx_kernel void @k(ptr %p) {
  %v = load [4000000000000 x {}], ptr %p
  %w = extractvalue [4000000000000 x {}] %v, 3999999999999
  ret void
}
