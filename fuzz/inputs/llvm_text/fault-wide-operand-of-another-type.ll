define ptx_kernel void @k(<8 x i64> %v) {
  %w = zext <8 x i64> %v to i128
  ret void
}
