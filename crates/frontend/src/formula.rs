//! A short way to write arithmetic.

/// Emits a formula in which each operation has its own parentheses: `calc!(builder; ((x Add y) And 31))`.
macro_rules! calc {
    ($b:expr; ($x:tt $op:ident $y:literal)) => {{
        let x = calc!($b; $x);
        $b.binary_with(gridstep_ir::BinaryOp::$op, x, f64::from($y))
    }};
    ($b:expr; ($x:tt $op:ident $y:tt)) => {{
        let (x, y) = (calc!($b; $x), calc!($b; $y));
        $b.binary(gridstep_ir::BinaryOp::$op, x, y)
    }};
    ($b:expr; $value:ident) => {
        $value
    };
}
