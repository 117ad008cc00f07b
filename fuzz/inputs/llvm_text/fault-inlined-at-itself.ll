define ptx_kernel void @k(ptr %p) {
  store i8 0, ptr %p, !dbg !1
  ret void
}
!0 = !DISubprogram(name: "k")
!1 = !DILocation(line: 1, scope: !0, inlinedAt: !1)
