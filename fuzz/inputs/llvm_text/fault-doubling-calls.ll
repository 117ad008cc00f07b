define void @f0(ptr %p) {
  store i8 0, ptr %p
  ret void
}
define void @f1(ptr %p) {
  call void @f0(ptr %p)
  call void @f0(ptr %p)
  ret void
}
define void @f2(ptr %p) {
  call void @f1(ptr %p)
  call void @f1(ptr %p)
  ret void
}
define void @f3(ptr %p) {
  call void @f2(ptr %p)
  call void @f2(ptr %p)
  ret void
}
define void @f4(ptr %p) {
  call void @f3(ptr %p)
  call void @f3(ptr %p)
  ret void
}
define void @f5(ptr %p) {
  call void @f4(ptr %p)
  call void @f4(ptr %p)
  ret void
}
define void @f6(ptr %p) {
  call void @f5(ptr %p)
  call void @f5(ptr %p)
  ret void
}
define void @f7(ptr %p) {
  call void @f6(ptr %p)
  call void @f6(ptr %p)
  ret void
}
define void @f8(ptr %p) {
  call void @f7(ptr %p)
  call void @f7(ptr %p)
  ret void
}
define void @f9(ptr %p) {
  call void @f8(ptr %p)
  call void @f8(ptr %p)
  ret void
}
define void @f10(ptr %p) {
  call void @f9(ptr %p)
  call void @f9(ptr %p)
  ret void
}
define void @f11(ptr %p) {
  call void @f10(ptr %p)
  call void @f10(ptr %p)
  ret void
}
define void @f12(ptr %p) {
  call void @f11(ptr %p)
  call void @f11(ptr %p)
  ret void
}
define void @f13(ptr %p) {
  call void @f12(ptr %p)
  call void @f12(ptr %p)
  ret void
}
define void @f14(ptr %p) {
  call void @f13(ptr %p)
  call void @f13(ptr %p)
  ret void
}
define void @f15(ptr %p) {
  call void @f14(ptr %p)
  call void @f14(ptr %p)
  ret void
}
define void @f16(ptr %p) {
  call void @f15(ptr %p)
  call void @f15(ptr %p)
  ret void
}
define void @f17(ptr %p) {
  call void @f16(ptr %p)
  call void @f16(ptr %p)
  ret void
}
define void @f18(ptr %p) {
  call void @f17(ptr %p)
  call void @f17(ptr %p)
  ret void
}
define void @f19(ptr %p) {
  call void @f18(ptr %p)
  call void @f18(ptr %p)
  ret void
}
define void @f20(ptr %p) {
  call void @f19(ptr %p)
  call void @f19(ptr %p)
  ret void
}
define void @f21(ptr %p) {
  call void @f20(ptr %p)
  call void @f20(ptr %p)
  ret void
}
define void @f22(ptr %p) {
  call void @f21(ptr %p)
  call void @f21(ptr %p)
  ret void
}
define void @f23(ptr %p) {
  call void @f22(ptr %p)
  call void @f22(ptr %p)
  ret void
}
define void @f24(ptr %p) {
  call void @f23(ptr %p)
  call void @f23(ptr %p)
  ret void
}
define void @f25(ptr %p) {
  call void @f24(ptr %p)
  call void @f24(ptr %p)
  ret void
}
define void @f26(ptr %p) {
  call void @f25(ptr %p)
  call void @f25(ptr %p)
  ret void
}
define void @f27(ptr %p) {
  call void @f26(ptr %p)
  call void @f26(ptr %p)
  ret void
}
define void @f28(ptr %p) {
  call void @f27(ptr %p)
  call void @f27(ptr %p)
  ret void
}
define void @f29(ptr %p) {
  call void @f28(ptr %p)
  call void @f28(ptr %p)
  ret void
}
define void @f30(ptr %p) {
  call void @f29(ptr %p)
  call void @f29(ptr %p)
  ret void
}
define void @f31(ptr %p) {
  call void @f30(ptr %p)
  call void @f30(ptr %p)
  ret void
}
define void @f32(ptr %p) {
  call void @f31(ptr %p)
  call void @f31(ptr %p)
  ret void
}
define void @f33(ptr %p) {
  call void @f32(ptr %p)
  call void @f32(ptr %p)
  ret void
}
define void @f34(ptr %p) {
  call void @f33(ptr %p)
  call void @f33(ptr %p)
  ret void
}
define void @f35(ptr %p) {
  call void @f34(ptr %p)
  call void @f34(ptr %p)
  ret void
}
define void @f36(ptr %p) {
  call void @f35(ptr %p)
  call void @f35(ptr %p)
  ret void
}
define void @f37(ptr %p) {
  call void @f36(ptr %p)
  call void @f36(ptr %p)
  ret void
}
define void @f38(ptr %p) {
  call void @f37(ptr %p)
  call void @f37(ptr %p)
  ret void
}
define void @f39(ptr %p) {
  call void @f38(ptr %p)
  call void @f38(ptr %p)
  ret void
}
define void @f40(ptr %p) {
  call void @f39(ptr %p)
  call void @f39(ptr %p)
  ret void
}
