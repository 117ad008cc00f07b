%struct.Table = type { i32, [2 x <4 x float>], [3 x i8], [13 x i8] }
@STEPS = addrspace(2) constant [3 x i32] [i32 1, i32 2, i32 3], align 4
define float @pick(ptr byval(%struct.Table) align 16 %0, i32 %1) {
  %3 = alloca i32, align 4
  store i32 %1, ptr %3, align 4
  %4 = load i32, ptr %3, align 4
  %5 = getelementptr inbounds %struct.Table, ptr %0, i32 0, i32 0
  %6 = load i32, ptr %5, align 16
  %7 = icmp slt i32 %4, %6
  br i1 %7, label %8, label %19
8:
  %9 = load i32, ptr %3, align 4
  %10 = icmp ne i32 %9, 0
  br i1 %10, label %11, label %19
11:
  %12 = getelementptr inbounds %struct.Table, ptr %0, i32 0, i32 1
  %13 = load i32, ptr %3, align 4
  %14 = and i32 %13, 1
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds [2 x <4 x float>], ptr %12, i64 0, i64 %15
  %17 = load <4 x float>, ptr %16, align 16
  %18 = extractelement <4 x float> %17, i64 1
  br label %22
19:
  %20 = load i32, ptr %3, align 4
  %21 = sitofp i32 %20 to float
  br label %22
22:
  %23 = phi float [ %18, %11 ], [ %21, %19 ]
  ret float %23
}
define spir_kernel void @flow(ptr addrspace(1) align 4 %0, ptr addrspace(3) align 4 %1) !kernel_arg_addr_space !4 !kernel_arg_access_qual !5 !kernel_arg_type !6 !kernel_arg_base_type !6 !kernel_arg_type_qual !7 {
  %3 = alloca ptr addrspace(1), align 8
  %4 = alloca ptr addrspace(3), align 8
  %5 = alloca %struct.Table, align 16
  %6 = alloca i32, align 4
  store ptr addrspace(1) %0, ptr %3, align 8
  store ptr addrspace(3) %1, ptr %4, align 8
  call void @llvm.lifetime.start.p0(i64 64, ptr %5)
  call void @llvm.memset.p0.i64(ptr align 16 %5, i8 0, i64 64, i1 false)
  %7 = getelementptr inbounds { i32, [2 x <4 x float>], [3 x i8] }, ptr %5, i32 0, i32 0
  store i32 2, ptr %7, align 16
  call void @llvm.lifetime.start.p0(i64 4, ptr %6)
  store i32 0, ptr %6, align 4
  br label %8
8:
  %9 = load i32, ptr %6, align 4
  %10 = icmp slt i32 %9, 3
  br i1 %10, label %12, label %11
11:
  call void @llvm.lifetime.end.p0(i64 4, ptr %6)
  br label %28
12:
  %13 = load i32, ptr %6, align 4
  %14 = sext i32 %13 to i64
  %15 = getelementptr inbounds [3 x i32], ptr addrspace(2) @STEPS, i64 0, i64 %14
  %16 = load i32, ptr addrspace(2) %15, align 4
  %17 = load ptr addrspace(3), ptr %4, align 8
  %18 = load i32, ptr addrspace(3) %17, align 4
  %19 = sdiv i32 %16, %18
  %20 = trunc i32 %19 to i8
  %21 = getelementptr inbounds %struct.Table, ptr %5, i32 0, i32 2
  %22 = load i32, ptr %6, align 4
  %23 = sext i32 %22 to i64
  %24 = getelementptr inbounds [3 x i8], ptr %21, i64 0, i64 %23
  store i8 %20, ptr %24, align 1
  br label %25
25:
  %26 = load i32, ptr %6, align 4
  %27 = add nsw i32 %26, 1
  store i32 %27, ptr %6, align 4
  br label %8
28:
  %29 = load ptr addrspace(3), ptr %4, align 8
  %30 = load i32, ptr addrspace(3) %29, align 4
  switch i32 %30, label %36 [
    i32 1, label %31
    i32 2, label %32
  ]
31:
  call void @_Z18__gridstep_barrierj(i32 1)
  br label %36
32:
  %33 = call float @pick(ptr byval(%struct.Table) align 16 %5, i32 1)
  %34 = load ptr addrspace(1), ptr %3, align 8
  %35 = getelementptr inbounds float, ptr addrspace(1) %34, i64 1
  store float %33, ptr addrspace(1) %35, align 4
  br label %36
36:
  call void @llvm.lifetime.end.p0(i64 64, ptr %5)
  ret void
}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 1, i32 2}
!4 = !{i32 1, i32 3}
!5 = !{!"none", !"none"}
!6 = !{!"float*", !"int*"}
!7 = !{!"", !""}
