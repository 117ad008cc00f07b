%pair = type <{ i8, [2 x i24] }>
@table = constant { ptr, %pair, <2 x half> } { ptr getelementptr (%pair, ptr @text, i64 1, i32 1), %pair zeroinitializer, <2 x half> splat (half 0xH3C00) }
@text = internal global [3 x i8] c"a\0A\00", align 1
define ptx_kernel void @values(ptr %p, i128 %w, <4 x i16> %v, i32 %i) {
entry:
  %a = mul nsw i128 %w, -3
  %b = trunc i128 %a to i24
  %c = insertvalue %pair undef, i24 %b, 1, 0
  %d = extractvalue %pair %c, 1
  store [2 x i24] %d, ptr @table
  %e = insertelement <4 x i16> %v, i16 1, i32 %i
  %f = add nsw <4 x i16> %e, <i16 1, i16 2, i16 undef, i16 4>
  %g = bitcast <4 x i16> %f to double
  %h = fptosi double %g to i32
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %m, %loop ]
  %m = add i32 %n, 1
  %o = cmpxchg ptr %p, i32 %h, i32 %m syncscope("block") acq_rel monotonic, align 4
  %q = atomicrmw umax ptr %p, i32 %n seq_cst
  %r = icmp ult i32 %m, 3
  br i1 %r, label %loop, label %end
end:
  %s = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %q, i32 1)
  call void @llvm.memcpy.p0.p0.i64(ptr align 1 %p, ptr @text, i64 3, i1 false)
  ret void
}
