//! The Python frames of the calling thread, if the program is a Python interpreter. Only its stable ABI is used.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

const MOST_FRAMES: usize = 24;

pub(super) struct ScriptFrame {
    pub file: String,
    pub line: u32,
    pub function: String,
}

type Object = *mut c_void;

struct Interpreter {
    is_initialized: unsafe extern "C" fn() -> c_int,
    this_thread: unsafe extern "C" fn() -> *mut c_void,
    lock: unsafe extern "C" fn() -> c_int,
    unlock: unsafe extern "C" fn(c_int),
    pending_error: unsafe extern "C" fn() -> Object,
    clear_error: unsafe extern "C" fn(),
    top_frame: unsafe extern "C" fn() -> Object,
    line: unsafe extern "C" fn(Object) -> c_int,
    attribute: unsafe extern "C" fn(Object, *const c_char) -> Object,
    encode: unsafe extern "C" fn(Object) -> Object,
    bytes: unsafe extern "C" fn(Object) -> *const c_char,
    retain: unsafe extern "C" fn(Object),
    release: unsafe extern "C" fn(Object),
    none: usize,
}

/// # Safety
/// `T` must be the symbol's type, as a pointer.
unsafe fn symbol<T>(name: &CStr) -> Option<T> {
    // SAFETY: the name is a C string, and the type is the caller's promise.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

fn find() -> Option<Interpreter> {
    // SAFETY: the fields' types are those of Python's headers.
    unsafe {
        Some(Interpreter {
            is_initialized: symbol(c"Py_IsInitialized")?,
            this_thread: symbol(c"PyGILState_GetThisThreadState")?,
            lock: symbol(c"PyGILState_Ensure")?,
            unlock: symbol(c"PyGILState_Release")?,
            pending_error: symbol(c"PyErr_Occurred")?,
            clear_error: symbol(c"PyErr_Clear")?,
            top_frame: symbol(c"PyEval_GetFrame")?,
            line: symbol(c"PyFrame_GetLineNumber")?,
            attribute: symbol(c"PyObject_GetAttrString")?,
            encode: symbol(c"PyUnicode_EncodeFSDefault")?,
            bytes: symbol(c"PyBytes_AsString")?,
            retain: symbol(c"Py_IncRef")?,
            release: symbol(c"Py_DecRef")?,
            none: symbol(c"_Py_NoneStruct")?,
        })
    }
}

/// The innermost first. No lock of ours may be held, since this waits for the interpreter's.
pub(super) fn frames() -> Vec<ScriptFrame> {
    static INTERPRETER: LazyLock<Option<Interpreter>> = LazyLock::new(find);
    let (Some(python), mut frames) = (&*INTERPRETER, Vec::new()) else { return Vec::new() };
    // SAFETY: objects are touched only under the interpreter's lock, and each new reference is released once.
    unsafe {
        if (python.is_initialized)() == 0 || (python.this_thread)().is_null() {
            return frames;
        }
        let held = (python.lock)();
        // An exception that is on its way up must not be disturbed.
        if (python.pending_error)().is_null() {
            let mut frame = (python.top_frame)();
            (python.retain)(frame);
            while !frame.is_null() && frame.addr() != python.none && frames.len() < MOST_FRAMES {
                let code = (python.attribute)(frame, c"f_code".as_ptr());
                let [file, function] = [c"co_filename", c"co_name"].map(|name| python.text(code, name));
                frames.push(ScriptFrame { file, line: (python.line)(frame).max(0) as u32, function });
                let caller = (python.attribute)(frame, c"f_back".as_ptr());
                [code, std::mem::replace(&mut frame, caller)].into_iter().for_each(|object| (python.release)(object));
            }
            (python.release)(frame);
            (python.clear_error)();
        }
        (python.unlock)(held);
    }
    frames
}

impl Interpreter {
    /// # Safety
    /// The interpreter's lock must be held, and the object be valid or null.
    unsafe fn text(&self, object: Object, attribute: &CStr) -> String {
        // SAFETY: the caller's promise. Each step is skipped after one that failed.
        unsafe {
            let string = if object.is_null() { object } else { (self.attribute)(object, attribute.as_ptr()) };
            let encoded = if string.is_null() { string } else { (self.encode)(string) };
            let text =
                (!encoded.is_null()).then(|| CStr::from_ptr((self.bytes)(encoded)).to_string_lossy().into_owned());
            [encoded, string].into_iter().for_each(|object| (self.release)(object));
            text.unwrap_or_default()
        }
    }
}
