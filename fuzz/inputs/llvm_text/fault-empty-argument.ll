define ptx_kernel void @k(ptr %p) {
  call void @_Z18__gridstep_vstore4({} undef, i64 0, ptr %p)
  ret void
}
