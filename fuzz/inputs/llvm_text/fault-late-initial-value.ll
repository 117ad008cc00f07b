@g = global { [100000000000 x i8], i8 } { [100000000000 x i8] zeroinitializer, i8 1 }
