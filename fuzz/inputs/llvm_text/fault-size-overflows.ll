define ptx_kernel void @k(ptr %p) {
  %v = alloca { [18446744073709551615 x i64], i32, i64 }
  ret void
}
