define ptx_kernel void @k(ptr %p) {
  %v = alloca <9223372036854775807 x i64>
  ret void
}
