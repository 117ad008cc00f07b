//! The code that gdb sees, and the way into and out of it.
//!
//! A slot is `nop; call *%rbx; ret`. gdb's breakpoint replaces the `nop`, and the call ends [`enter`]. If gdb is
//! stepping, it has put a breakpoint on the `ret` meanwhile, through which the thread then goes to the next slot.
//! In a slot, the word at `8(%rsp)` points to the frame's [`Record`], so the `ret` changes place and frame at once.
#![allow(unsafe_code)]

pub mod abi;
mod caller;

pub use caller::Caller;

use crate::protocol::{self, Notice, Reply, Request};
use std::cell::Cell;
use std::mem::offset_of;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

/// The `ret` takes an operand, since gdb disregards the unwind tables at a plain one.
pub const SLOT: [u8; 6] = [0x90, 0xff, 0xd3, 0xc2, 0, 0];
/// Where a thread is put that has no breakpoint to step over.
pub const PAST_BREAKPOINT: u64 = 1;
const BREAKPOINT: u8 = 0xcc;
/// gdb wants a callee's frame below its caller's, and these are below any real stack.
const OUTERMOST_FRAME: u64 = 1 << 20;
/// DWARF's numbers for the registers in [`Record::caller`]: rip, rsp, rbp, rbx and r12 to r15.
pub const CALLER_REGISTERS: [u16; 8] = [16, 7, 6, 3, 12, 13, 14, 15];
pub const STACK_POINTER: u16 = 7;

/// In the order of [`CALLER_REGISTERS`].
pub type Registers = [u64; CALLER_REGISTERS.len()];
/// The index of rip among them.
pub const RETURN_ADDRESS: usize = 0;

/// A frame, as the unwind tables describe it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Record {
    pub frame_address: u64,
    pub caller: Registers,
    /// Points to the record, so that the word before can pass for the frame's stack pointer.
    own: u64,
    /// Points to the address of each slot.
    pub variables: u64,
}

/// Some code, and the address of the record of the frame that it is to run in.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Station {
    code: u64,
    frame: u64,
}

/// One way into the code.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Hop {
    /// Its code ends with a `ret`.
    first: Station,
    /// The slot that comes next.
    then: Station,
    result: abi::Results,
    notice: u64,
}

/// What can be asked of the thread while gdb has it stopped.
pub trait Prompt {
    fn request(&mut self, request: Request) -> Reply;
    /// `table` is that of the stand-in.
    fn call(&mut self, table: u64, function: u32, arguments: abi::Arguments) -> abi::Results;
}

std::arch::global_asm!(
    ".macro function name; .globl \\name; .hidden \\name; .type \\name, @function; \\name: .cfi_startproc; .endm",
    ".macro end name; .cfi_endproc; .size \\name, . - \\name; .endm",
    ".text",
    "function gridstep_enter",
    "push rbp; push rbx; push r12; push r13; push r14; push r15",
    "mov r12, rsp",
    "lea rbx, [rip + gridstep_leave]",
    "push [rdi + 24]; push [rdi + 8]; push [rdi + 16]",
    "mov r11, [rdi]",
    "mov rax, [rdi + 32]; mov rdx, [rdi + 40]; movq xmm0, [rdi + 48]; movq xmm1, [rdi + 56]",
    "mov rdi, [rdi + 64]",
    "jmp r11",
    "end gridstep_enter",
    //
    "function gridstep_leave",
    "mov rax, [rsp]",
    "mov rsp, r12",
    "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
    "ret",
    "end gridstep_leave",
    //
    "function gridstep_go_on; ret; end gridstep_go_on",
    //
    // The script has a breakpoint on the first `nop`. The others take those that stand for the user's watchpoints and
    // catchpoints. The stack is as it will be in the slot, so the script can put the thread there.
    "function gridstep_notify; add rsp, 8; mov r11, [rsp - 8]; jmp gridstep_notice; end gridstep_notify",
    ".irp name, gridstep_notice, gridstep_watchpoint, gridstep_catch_launch, gridstep_catch_api, gridstep_noticed",
    "function \\name; .cfi_def_cfa rsp, 0; .cfi_register rip, r11",
    ".ifc \\name, gridstep_noticed; jmp r11; .else; nop; .endif",
    "end \\name",
    ".endr",
    //
    // The slot of a stop in the host, with the same unwind rules as a stand-in's.
    "function gridstep_driver",
    ".cfi_escape 0x0f, 4, 0x77, 8, 0x06, 0x06",
    ".set offset_in_record, 8",
    ".irp register, 16, 7, 6, 3, 12, 13, 14, 15",
    ".cfi_escape 0x10, \\register, 5, 0x77, 8, 0x06, 0x23, offset_in_record",
    ".set offset_in_record, offset_in_record + 8",
    ".endr",
    "nop; call rbx; .byte 0xc2, 0, 0",
    "end gridstep_driver",
    //
    // The caller of a kernel whose host has gone on. It never runs.
    "function gridstep_launch; .cfi_undefined rip; nop; nop; end gridstep_launch",
    //
    // The script calls this, and knows by its frame that a request is under way.
    "function gridstep_request",
    "push rax; .cfi_def_cfa_offset 16; call {serve_request}; pop rcx; .cfi_def_cfa_offset 8; ret",
    "end gridstep_request",
    //
    // A function's thunk calls this, with the function in r11 and its stand-in's table in r10.
    "function gridstep_call",
    "sub rsp, 168; .cfi_def_cfa_offset 176",
    "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx; mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
    ".irp number, 0, 1, 2, 3, 4, 5, 6, 7; movq [rsp + 48 + 8 * \\number], xmm\\number; .endr",
    "lea rax, [rbp + 16]; mov [rsp + 112], rax",
    "mov rdi, r10; mov esi, r11d; mov rdx, rsp; lea rcx, [rsp + 120]",
    "call {serve_call}",
    "mov rax, [rsp + 120]; mov rdx, [rsp + 128]; movq xmm0, [rsp + 136]; movq xmm1, [rsp + 144]",
    "add rsp, 168; ret",
    "end gridstep_call",
    serve_request = sym serve_request,
    serve_call = sym serve_call,
);

unsafe extern "C" {
    fn gridstep_enter(hop: &Hop) -> u64;
    fn gridstep_go_on();
    fn gridstep_notify();
    fn gridstep_notice();
    fn gridstep_driver();
    fn gridstep_launch();
    fn gridstep_call();
}

const _: () = assert!(offset_of!(Hop, notice) == 64 && offset_of!(Record, caller) == 8);

thread_local! {
    static PROMPT: Cell<Option<NonNull<dyn Prompt>>> = const { Cell::new(None) };
}

fn address_of(function: unsafe extern "C" fn()) -> u64 {
    function as usize as u64
}

pub fn host_slot() -> u64 {
    address_of(gridstep_driver)
}

/// What the first word of a stand-in's table must point to.
pub fn call_handler() -> u64 {
    address_of(gridstep_call)
}

/// The code at the start of a function, which gdb calls when the user does. The table lies `distance` bytes before it.
pub fn thunk(function: u32, distance: u32) -> Vec<u8> {
    const UP_TO_LEA: u32 = 17;
    let (number, table) = (function.to_le_bytes(), (distance + UP_TO_LEA).wrapping_neg().to_le_bytes());
    // push %rbp; mov %rsp,%rbp; mov $function,%r11d; lea table(%rip),%r10; call *(%r10); pop %rbp; ret
    [&[0x55, 0x48, 0x89, 0xe5, 0x41, 0xbb][..], &number, &[0x4c, 0x8d, 0x15], &table, &[0x41, 0xff, 0x12, 0x5d, 0xc3]]
        .concat()
}

/// Takes the address of code: a slot's, or a return address.
pub fn has_breakpoint(code: u64) -> bool {
    // SAFETY: stand-ins are never unloaded, and a return address is only asked about while its call is under way.
    unsafe { (code as *const u8).read_volatile() == BREAKPOINT }
}

/// Whether a gdb with our script has the process. Its breakpoints go when it detaches.
#[inline]
pub fn is_attached() -> bool {
    has_breakpoint(address_of(gridstep_notice))
}

impl Record {
    /// Makes it a frame in so many calls. It must not move afterwards.
    pub fn place(&mut self, depth: usize, caller: Registers, variables: &[u64]) {
        (self.frame_address, self.caller) = (OUTERMOST_FRAME - 16 * depth as u64, caller);
        (self.own, self.variables) = (std::ptr::from_ref(self).addr() as u64, variables.as_ptr().addr() as u64);
    }

    /// The registers of this frame, while a callee is to return to `slot`.
    pub fn as_caller(&self, slot: u64) -> Registers {
        [slot, self.own + offset_of!(Self, own) as u64 - 8, 0, 0, 0, 0, 0, 0]
    }

    /// The registers of a kernel's caller.
    pub fn root(caller: Option<Caller>) -> Registers {
        caller.map_or([address_of(gridstep_launch) + 1, OUTERMOST_FRAME + 16, 0, 0, 0, 0, 0, 0], |caller| {
            caller.registers
        })
    }
}

impl Hop {
    pub fn to(slot: u64, frame: &Record) -> Self {
        let first = Station { code: address_of(gridstep_go_on), frame: 0 };
        Self { first, then: Station { code: slot, frame: frame.own }, ..Self::default() }
    }

    /// By way of the `ret` of the slot that was left last.
    pub fn from(self, return_address: u64, frame: &Record) -> Self {
        Self { first: Station { code: return_address, frame: frame.own }, ..self }
    }

    pub fn returning(self, result: abi::Results) -> Self {
        Self { result, ..self }
    }
}

/// Goes through a slot, and gives the address of the `ret` in the one that the thread left by.
pub fn enter(mut hop: Hop, notice: Option<&Notice>, prompt: Option<&mut dyn Prompt>) -> u64 {
    let text = notice.map(protocol::encode);
    if let Some(text) = &text {
        (hop.first.code, hop.notice) = (address_of(gridstep_notify), text.as_ptr().addr() as u64);
    }
    // SAFETY: only the lifetime changes, and the pointer is withdrawn before the borrow ends.
    let prompt = unsafe { std::mem::transmute::<Option<&mut dyn Prompt>, Option<NonNull<dyn Prompt>>>(prompt) };
    let outer = PROMPT.replace(prompt);
    // SAFETY: a hop leads to a slot, whose call restores the stack and every register that a callee must keep.
    let return_address = unsafe { gridstep_enter(&hop) };
    PROMPT.set(outer);
    return_address
}

/// Tells the script something that stops nothing.
pub fn notify(notice: &Notice) {
    let mut frame = Record::default();
    frame.place(0, Record::root(None), &[]);
    enter(Hop::to(host_slot(), &frame), Some(notice), None);
}

/// None after a panic, which must not unwind into gdb's frame.
fn with_prompt<R>(serve: impl FnOnce(Option<&mut dyn Prompt>) -> R) -> Option<R> {
    let prompt = PROMPT.take();
    // SAFETY: `enter` holds the borrow further up this stack without using it, and nothing else can take it meanwhile.
    let result = catch_unwind(AssertUnwindSafe(|| serve(prompt.map(|mut prompt| unsafe { prompt.as_mut() as _ }))));
    PROMPT.set(prompt);
    result.ok()
}

/// The reply stays where it is until the next request.
extern "C" fn serve_request() -> u64 {
    static REPLY: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());
    let reply = with_prompt(|prompt| {
        let request = crate::control::request()?;
        Some(match prompt {
            Some(prompt) => prompt.request(request),
            None => crate::buffers::serve(request),
        })
    });
    let failure = || Reply::saying(Err(anyhow::anyhow!("gridstep failed at this command; please report it as a bug")));
    let mut text = crate::lock(&REPLY);
    *text = protocol::encode(&reply.flatten().unwrap_or_else(failure));
    text.as_ptr().addr() as u64
}

extern "C" fn serve_call(table: u64, function: u32, arguments: &abi::Arguments, results: &mut abi::Results) {
    let outcome = with_prompt(|prompt| Some(prompt?.call(table, function, *arguments)));
    *results = outcome.flatten().unwrap_or_else(|| {
        crate::say(
            "A kernel's function can only be called while a work-item is stopped, so its result means nothing.".into(),
        );
        arguments.failure()
    });
}
