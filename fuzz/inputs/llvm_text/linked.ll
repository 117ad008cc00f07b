@shared = external addrspace(3) global [0 x float]
@other = alias i32 (i32), ptr @twice
define weak i32 @twice(i32 %x) {
  unreachable
}
define void @linked(ptr byval({ i32, ptr }) align 8 %in) {
  %list = alloca { i32 }
  %f = select i1 true, ptr @twice, ptr null
  %y = call i32 %f(i32 1)
  %z = call i32 @vprintf(ptr @shared, ptr %list)
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void asm sideeffect "bar.sync $0;", "r"(i32 %t)
  ret void
}
!0 = !{ptr @linked, !"kernel", i32 1, !"maxntidx", i32 64}

define i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}
