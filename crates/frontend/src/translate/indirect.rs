//! Pointers to functions.
//!
//! A function's address is that of a one-byte constant. A call through a pointer goes to a *dispatcher*, which compares
//! it with the address of each function of that type.

use gridstep_ir::{
    Access, Builder, EntityRef, Exit, Func, Function, Global, GlobalData, Loc, Module, Op, Predicate, Space, Type,
};
use std::cell::RefCell;

/// The types of the parameters, the pointer included, and of the results.
type Signature = (Vec<Type>, Vec<Type>);

pub(super) struct Indirect {
    /// What is made here comes after all that the units define.
    first_dispatcher: Func,
    first_address: Global,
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

impl Indirect {
    pub fn new(functions: usize, globals: usize) -> Self {
        Self {
            first_dispatcher: Func::new(functions),
            first_address: Global::new(globals),
            pointed_to: RefCell::default(),
            dispatched: RefCell::default(),
        }
    }

    pub fn address_of(&self, func: Func) -> Global {
        Global::new(self.first_address.index() + index_in(&self.pointed_to, func))
    }

    pub fn dispatcher(&self, signature: Signature) -> Func {
        Func::new(self.first_dispatcher.index() + index_in(&self.dispatched, signature))
    }

    /// Adds the addresses and the dispatchers that have been asked for.
    pub fn finish(&self, module: &mut Module) {
        let address = GlobalData {
            space: Space::Constant,
            size: 1,
            align: 1,
            initial: Vec::new(),
            relocations: Vec::new(),
            variable: None,
            symbol: String::new(),
            is_managed: false,
        };
        let targets: Vec<(Func, Global)> =
            self.pointed_to.borrow().iter().map(|&func| (func, module.globals.push(address.clone()))).collect();
        for signature in self.dispatched.take() {
            let dispatcher = build_dispatcher(module, signature, &targets);
            module.functions.push(dispatcher);
        }
    }
}

/// `targets` are the functions whose address is taken, each with that address.
fn build_dispatcher(module: &Module, (params, returns): Signature, targets: &[(Func, Global)]) -> Function {
    let mut b = Builder::new(Function::new("dispatch".into(), &params, returns.clone()));
    let (pointer, args) = (b.function.params()[0], b.function.params()[1..].to_vec());
    for &(func, global) in targets {
        let callee = &module.functions[func];
        if callee.types_of(callee.params()) == params[1..] && callee.returns == returns {
            let address = b.value(Op::GlobalAddress(global), &[], Type::Ptr);
            let is_it = b.compare(Predicate::Eq, pointer, address);
            let [found, next] = b.branch(is_it);
            b.block = found;
            let results = b.emit(Op::Call(func), &args, &returns);
            b.function.blocks[found].exit = Exit::returning(results, Loc::default());
            b.block = next;
        }
    }
    // A read through null is reported as such. Any other pointer ends in a trap.
    let null = b.int(Type::Ptr, 0);
    let is_null = b.compare(Predicate::Eq, pointer, null);
    b.block = b.branch(is_null)[0];
    let excuse = b.load(pointer, Access::scalar(Type::I8))[0];
    let excused = |&ty: &Type| {
        let zero = b.int(ty, 0);
        b.value(Op::Taint, &[zero, excuse], ty)
    };
    let results = returns.iter().map(excused).collect();
    b.function.blocks[b.block].exit = Exit::returning(results, Loc::default());
    b.function
}
