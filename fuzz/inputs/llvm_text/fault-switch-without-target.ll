define ptx_kernel void @k(ptr %p) {
  switch i32 0 [ ]
  ret void
}
