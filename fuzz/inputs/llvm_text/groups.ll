@value = addrspace(1) global i32 0, align 4
@pointer = addrspace(1) global ptr addrspace(1) @value, align 8
@flag = addrspace(1) global i32 0, align 4
define spir_kernel void @groups(ptr addrspace(1) align 4 %0) !kernel_arg_addr_space !4 !kernel_arg_access_qual !5 !kernel_arg_type !6 !kernel_arg_base_type !6 !kernel_arg_type_qual !7 {
  %2 = alloca i32, align 4
  call void @llvm.lifetime.start.p0(i64 4, ptr nonnull %2)
  %3 = load i32, ptr addrspace(1) %0, align 4
  %4 = tail call i32 @_Z31__gridstep_sub_group_reduce_addi(i32 %3)
  %5 = load ptr addrspace(1), ptr addrspace(1) @pointer, align 8
  %6 = load i32, ptr addrspace(1) %5, align 4
  %7 = tail call i32 @_Z31__gridstep_work_group_broadcastim(i32 %6, i64 1)
  %8 = add nsw i32 %7, %4
  store i32 %8, ptr %2, align 4
  %9 = addrspacecast ptr %2 to ptr addrspace(4)
  %10 = call zeroext i1 @_Z50__gridstep_atomic_compare_exchange_strong_explicitPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_12memory_scope(ptr addrspace(4) addrspacecast (ptr addrspace(1) @flag to ptr addrspace(4)), ptr addrspace(4) %9, i32 1, i32 4, i32 0, i32 2)
  %11 = load i32, ptr %2, align 4
  %12 = sitofp i32 %11 to float
  %13 = insertelement <2 x float> poison, float %12, i64 0
  %14 = shufflevector <2 x float> %13, <2 x float> poison, <2 x i32> zeroinitializer
  %15 = addrspacecast ptr addrspace(1) %0 to ptr addrspace(4)
  call void @_Z27__gridstep_vstore_half2_rtzDv2_fmPU3AS4Dh(<2 x float> %14, i64 0, ptr addrspace(4) %15)
  call void @llvm.lifetime.end.p0(i64 4, ptr nonnull %2)
  ret void
}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 2, i32 0}
!4 = !{i32 1}
!5 = !{!"none"}
!6 = !{!"int*"}
!7 = !{!""}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C/C++ TBAA"}
!12 = !{!13, !13, i64 0}
!13 = !{!"any pointer", !10, i64 0}
