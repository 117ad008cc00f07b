define ptx_kernel void @k(ptr %p, <4 x i32> %v) {
  store i32 %v, ptr %p
  ret void
}
