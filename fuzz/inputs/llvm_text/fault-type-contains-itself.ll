%a = type { i8, [1 x %a] }
define ptx_kernel void @k(ptr %p) {
  %v = load %a, ptr %p
  ret void
}
