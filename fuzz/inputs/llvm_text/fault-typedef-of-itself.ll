@g = global i8 0, !dbg !0
!0 = !DIGlobalVariableExpression(var: !1)
!1 = !DIGlobalVariable(name: "g", type: !2)
!2 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !2)
