define ptx_kernel void @k(ptr %p) {
  %v = load [4000000000 x i32], ptr %p
  ret void
}
