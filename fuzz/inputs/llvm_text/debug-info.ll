%struct.Node = type { ptr addrspace(4), [2 x <2 x i32>], i32 }
define spir_kernel void @debug(ptr addrspace(1) align 4 %0) !dbg !27 !kernel_arg_addr_space !32 !kernel_arg_access_qual !33 !kernel_arg_type !34 !kernel_arg_base_type !34 !kernel_arg_type_qual !35 {
  %2 = alloca ptr addrspace(1), align 8
  %3 = alloca %struct.Node, align 8
  store ptr addrspace(1) %0, ptr %2, align 8
    #dbg_declare(ptr %2, !36, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !37)
    #dbg_declare(ptr %3, !38, !DIExpression(DW_OP_constu, 0, DW_OP_swap, DW_OP_xderef), !41)
  %4 = getelementptr inbounds %struct.Node, ptr %3, i32 0, i32 1, !dbg !42
  %5 = getelementptr inbounds [2 x <2 x i32>], ptr %4, i64 0, i64 1, !dbg !43
  %6 = load <2 x i32>, ptr %5, align 8, !dbg !43
  %7 = extractelement <2 x i32> %6, i64 0, !dbg !43
  %8 = load ptr addrspace(1), ptr %2, align 8, !dbg !44
  store i32 %7, ptr addrspace(1) %8, align 4, !dbg !45
  ret void, !dbg !46
}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, enums: !2, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "debug.cl", directory: ".")
!2 = !{!3}
!3 = !DICompositeType(tag: DW_TAG_enumeration_type, scope: !4, file: !1, line: 1, baseType: !18, size: 32, elements: !19)
!4 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Node", file: !1, line: 1, size: 256, elements: !5)
!5 = !{!6, !9, !17}
!6 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !4, file: !1, line: 1, baseType: !7, size: 64)
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !8, size: 64, dwarfAddressSpace: 4)
!8 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !4)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "at", scope: !4, file: !1, line: 1, baseType: !10, size: 128, offset: 64)
!10 = !DICompositeType(tag: DW_TAG_array_type, baseType: !11, size: 128, elements: !15)
!11 = !DIDerivedType(tag: DW_TAG_typedef, name: "int2", file: !12, line: 187, baseType: !13)
!12 = !DIFile(filename: "/usr/lib/llvm-19/lib/clang/19/include/opencl-c-base.h", directory: "")
!13 = !DICompositeType(tag: DW_TAG_array_type, baseType: !14, size: 64, flags: DIFlagVector, elements: !15)
!14 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!15 = !{!16}
!16 = !DISubrange(count: 2)
!17 = !DIDerivedType(tag: DW_TAG_member, name: "e", scope: !4, file: !1, line: 1, baseType: !3, size: 32, offset: 192)
!18 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!19 = !{!20}
!20 = !DIEnumerator(name: "A", value: 0)
!21 = !{i32 7, !"Dwarf Version", i32 5}
!22 = !{i32 2, !"Debug Info Version", i32 3}
!23 = !{i32 1, !"wchar_size", i32 4}
!24 = !{i32 7, !"frame-pointer", i32 2}
!25 = !{i32 2, i32 0}
!27 = distinct !DISubprogram(name: "debug", scope: !1, file: !1, line: 2, type: !28, scopeLine: 2, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !31)
!28 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: !29)
!29 = !{null, !30}
!30 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !14, size: 64, dwarfAddressSpace: 1)
!31 = !{}
!32 = !{i32 1}
!33 = !{!"none"}
!34 = !{!"int*"}
!35 = !{!""}
!36 = !DILocalVariable(name: "out", arg: 1, scope: !27, file: !1, line: 2, type: !30)
!37 = !DILocation(line: 2, column: 31, scope: !27)
!38 = !DILocalVariable(name: "node", scope: !39, file: !1, line: 2, type: !40)
!39 = distinct !DILexicalBlock(scope: !27, file: !1, line: 2, column: 38)
!40 = !DIDerivedType(tag: DW_TAG_typedef, name: "Node", file: !1, line: 1, baseType: !4)
!41 = !DILocation(line: 2, column: 45, scope: !39)
!42 = !DILocation(line: 2, column: 63, scope: !39)
!43 = !DILocation(line: 2, column: 58, scope: !39)
!44 = !DILocation(line: 2, column: 52, scope: !39)
!45 = !DILocation(line: 2, column: 56, scope: !39)
!46 = !DILocation(line: 2, column: 74, scope: !27)
