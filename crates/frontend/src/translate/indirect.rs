//! Pointers to functions.
//!
//! A function's address is that of a one-byte constant. A call through a pointer goes to a *dispatcher*, which compares
//! it with the address of each function of that type.

use gridstep_ir::{
    Access, Builder, Edge, EntityRef, Exit, ExitKind, Func, Function, Global, GlobalData, Loc, Module, Op, Predicate,
    Space, Type, Value, Values,
};
use std::cell::RefCell;

/// The types of the parameters, the pointer included, and of the results.
type Signature = (Vec<Type>, Vec<Type>);

pub(super) struct Indirect {
    /// What is made here comes after all that the units define.
    first: (Func, Global),
    pointed_to: RefCell<Vec<Func>>,
    dispatched: RefCell<Vec<Signature>>,
}

fn index_in<T: PartialEq>(list: &RefCell<Vec<T>>, entry: T) -> usize {
    let mut list = list.borrow_mut();
    list.iter().position(|known| *known == entry).unwrap_or_else(|| {
        list.push(entry);
        list.len() - 1
    })
}

/// Goes on in a new block if the two differ, and gives the block for when they do not.
fn branch_if_equal(b: &mut Builder, x: Value, y: Value) -> [gridstep_ir::Block; 2] {
    let (condition, targets) = (b.compare(Predicate::Eq, x, y), [(); 2].map(|()| b.function.new_block(&[])));
    let edges = targets.map(|target| Edge { target, args: Values::new() }).into();
    b.function.blocks[b.block].exit =
        Exit { kind: ExitKind::Branch, args: Values::from_slice(&[condition]), edges, loc: b.loc };
    targets
}

impl Indirect {
    pub fn new(functions: usize, globals: usize) -> Self {
        Self {
            first: (Func::new(functions), Global::new(globals)),
            pointed_to: RefCell::default(),
            dispatched: RefCell::default(),
        }
    }

    pub fn address_of(&self, func: Func) -> Global {
        Global::new(self.first.1.index() + index_in(&self.pointed_to, func))
    }

    pub fn dispatcher(&self, signature: Signature) -> Func {
        Func::new(self.first.0.index() + index_in(&self.dispatched, signature))
    }

    pub fn finish(&self, module: &mut Module) {
        let address = |_| {
            let (initial, relocations, variable, symbol, is_managed) = Default::default();
            module.globals.push(GlobalData {
                space: Space::Constant,
                size: 1,
                align: 1,
                initial,
                relocations,
                variable,
                symbol,
                is_managed,
            })
        };
        let addresses: Vec<Global> = self.pointed_to.borrow().iter().map(address).collect();
        for (params, returns) in self.dispatched.take() {
            let mut b = Builder::new(Function::new("dispatch".into(), &params, returns.clone()));
            let args = b.function.params().to_vec();
            for (&func, &global) in self.pointed_to.borrow().iter().zip(&addresses) {
                let callee = &module.functions[func];
                if callee.types_of(callee.params()) == params[1..] && callee.returns == returns {
                    let address = b.value(Op::GlobalAddress(global), &[], Type::Ptr);
                    let [found, next] = branch_if_equal(&mut b, args[0], address);
                    b.block = found;
                    let results = b.emit(Op::Call(func), &args[1..], &returns);
                    b.function.blocks[found].exit = Exit::returning(results, Loc::default());
                    b.block = next;
                }
            }
            // A read through null is reported as such. Any other pointer ends in a trap.
            let null = b.int(Type::Ptr, 0);
            b.block = branch_if_equal(&mut b, args[0], null)[0];
            let excuse = b.load(args[0], Access::packed(Type::I8, 1, 1))[0];
            let excused = |&ty: &Type| {
                let zero = b.int(ty, 0);
                b.value(Op::Taint, &[zero, excuse], ty)
            };
            let results = returns.iter().map(excused).collect();
            b.function.blocks[b.block].exit = Exit::returning(results, Loc::default());
            module.functions.push(b.function);
        }
    }
}
