@.str = private addrspace(2) constant [3 x i8] c"%d\00", align 1
define spir_kernel void @builtins(ptr addrspace(1) align 16 %0, ptr addrspace(1) align 4 %1, target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %2, ptr addrspace(3) align 16 %3) !kernel_arg_addr_space !4 !kernel_arg_access_qual !5 !kernel_arg_type !6 !kernel_arg_base_type !7 !kernel_arg_type_qual !8 {
  %5 = alloca target("spirv.Event"), align 8
  %6 = tail call i64 @_Z23__gridstep_get_local_idj(i32 0)
  %7 = tail call <2 x float> @_Z17__gridstep_vload2mPU3AS1Kf(i64 0, ptr addrspace(1) %0)
  %8 = tail call <4 x float> @_Z22__gridstep_read_imagef14ocl_image2d_roDv2_i(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %2, <2 x i32> zeroinitializer)
  %9 = shufflevector <4 x float> %8, <4 x float> poison, <2 x i32> <i32 2, i32 3>
  %10 = fadd <2 x float> %7, %9
  %11 = getelementptr inbounds <4 x float>, ptr addrspace(1) %0, i64 %6
  %12 = load <4 x float>, ptr addrspace(1) %11, align 16
  %13 = shufflevector <2 x float> %10, <2 x float> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  %14 = shufflevector <4 x float> %13, <4 x float> %12, <4 x i32> <i32 0, i32 1, i32 6, i32 7>
  store <4 x float> %14, ptr addrspace(1) %11, align 16
  %15 = load <4 x float>, ptr addrspace(1) %0, align 16
  %16 = trunc i64 %6 to i32
  %17 = insertelement <4 x i32> poison, i32 %16, i64 0
  %18 = shufflevector <4 x i32> %17, <4 x i32> poison, <4 x i32> zeroinitializer
  %19 = tail call <4 x float> @_Z18__gridstep_shuffleDv4_fDv4_j(<4 x float> %15, <4 x i32> %18)
  %20 = tail call float @_Z14__gridstep_dotDv4_fS_(<4 x float> %15, <4 x float> %19)
  %21 = tail call i32 @_Z26__gridstep_convert_int_satf(float %20)
  %22 = tail call i32 @_Z21__gridstep_atomic_addPU3AS1Vii(ptr addrspace(1) %1, i32 1)
  %23 = tail call i32 @_Z14__gridstep_clzi(i32 %22)
  %24 = add nsw i32 %23, %21
  %25 = tail call i32 (ptr addrspace(2), ...) @_Z17__gridstep_printf(ptr addrspace(2) @.str, i32 %24)
  call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %5)
  %26 = tail call target("spirv.Event") @_Z32__gridstep_async_work_group_copyPU3AS1Dv4_fPU3AS3KS_m9ocl_event(ptr addrspace(1) %0, ptr addrspace(3) %3, i64 8, target("spirv.Event") zeroinitializer)
  store target("spirv.Event") %26, ptr %5, align 8
  %27 = addrspacecast ptr %5 to ptr addrspace(4)
  call void @_Z28__gridstep_wait_group_eventsiPU3AS49ocl_event(i32 1, ptr addrspace(4) %27)
  %28 = load <4 x float>, ptr addrspace(1) %0, align 16
  %29 = call <4 x float> @_Z16__gridstep_fractDv4_fPU3AS1S_(<4 x float> %28, ptr addrspace(1) %0)
  %30 = load <4 x float>, ptr addrspace(1) %0, align 16
  %31 = call <4 x float> @_Z15__gridstep_fmaxDv4_ff(<4 x float> %30, float 5.000000e-01)
  %32 = call <4 x i32> @_Z16__gridstep_isnanDv4_f(<4 x float> %30)
  %33 = call <4 x float> @_Z17__gridstep_selectDv4_fS_Dv4_i(<4 x float> %29, <4 x float> %31, <4 x i32> %32)
  store <4 x float> %33, ptr addrspace(1) %0, align 16
  call void @llvm.lifetime.end.p0(i64 8, ptr nonnull %5)
  ret void
}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 1, i32 2}
!4 = !{i32 1, i32 1, i32 1, i32 3}
!5 = !{!"none", !"none", !"read_only", !"none"}
!6 = !{!"float4*", !"int*", !"image2d_t", !"float4*"}
!7 = !{!"float __attribute__((ext_vector_type(4)))*", !"int*", !"image2d_t", !"float __attribute__((ext_vector_type(4)))*"}
!8 = !{!"", !"", !"", !""}
!9 = !{!10, !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C/C++ TBAA"}
!12 = !{!13, !13, i64 0}
!13 = !{!"event_t", !10, i64 0}
