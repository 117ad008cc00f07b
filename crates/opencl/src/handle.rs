//! Handles and their reference counts.
//!
//! The loader follows a handle to our dispatch table before we see it. So handles point into memory that is never
//! freed, and a released one is not given out again for a long while, which lets its use be reported.

use crate::dispatch;
use crate::error::{Code, Error, Result};
use gridstep_runtime::lock;
use rustc_hash::FxHashMap;
use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::{Arc, LazyLock, Mutex, Weak};

/// How many other handles are released before one is reused.
const QUARANTINE: usize = 1 << 16;
const SLOTS_IN_BLOCK: usize = 512;

/// What a handle stands for.
pub(crate) trait Resource: Any + Send + Sync {
    const NOUN: &'static str;
    /// What the specification calls it as an argument.
    const PARAMETER: &'static str = Self::NOUN;
    const INVALID: Code;

    /// What a trace calls it, besides its noun and number.
    fn name(&self) -> Option<&str> {
        None
    }

    /// The program has given up its last reference.
    fn released(&self) {}

    /// It has taken a new one, having got the handle from an object that still refers to this one.
    fn revived(&self) {}
}

#[repr(transparent)]
pub(crate) struct Handle<T>(usize, PhantomData<fn() -> T>);

pub(crate) struct Object<T> {
    pub handle: Handle<T>,
    value: T,
}

pub(crate) type Ref<T> = Arc<Object<T>>;

struct Slot {
    noun: &'static str,
    /// Among those with its noun, from 1.
    number: u64,
    name: Option<Box<str>>,
    object: Weak<dyn Any + Send + Sync>,
    /// The program's references, and the object for as long as there are any.
    count: u32,
    kept: Option<Arc<dyn Any + Send + Sync>>,
}

#[derive(Default)]
struct Table {
    slots: FxHashMap<usize, Slot>,
    unused: Vec<usize>,
    released: VecDeque<usize>,
    made: FxHashMap<&'static str, u64>,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

/// Such as `kernel#2 "saxpy"`, if the address is or was a handle.
pub(crate) fn describe(address: usize) -> Option<String> {
    let table = lock(&TABLE);
    let Slot { noun, number, name, .. } = table.slots.get(&address)?;
    let noun = noun.trim_start_matches("command ").trim_end_matches(" object");
    Some(format!("{noun}#{number}{}", name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default()))
}

fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" })
}

impl Table {
    fn free_address(&mut self) -> usize {
        if self.released.len() > QUARANTINE {
            self.unused.extend(self.released.pop_front());
        }
        if self.unused.is_empty() {
            let block: &[usize] = vec![dispatch::table_address(); SLOTS_IN_BLOCK].leak();
            self.unused.extend(block.iter().rev().map(|slot| std::ptr::from_ref(slot).expose_provenance()));
        }
        self.unused.pop().unwrap_or_default()
    }
}

impl<T: Resource> Handle<T> {
    /// Gives the program its first reference to a new object.
    pub fn new(value: T) -> Self {
        let mut table = lock(&TABLE);
        let handle = Self::from_address(table.free_address());
        let (name, made) = (value.name().map(Box::from), table.made.entry(T::NOUN).or_default());
        *made += 1;
        let (number, object): (_, Arc<dyn Any + Send + Sync>) = (*made, Arc::new(Object { handle, value }));
        let slot = Slot { noun: T::NOUN, number, name, object: Arc::downgrade(&object), count: 1, kept: Some(object) };
        table.slots.insert(handle.0, slot);
        handle
    }

    /// `name` is the parameter's.
    pub fn get(self, name: &str) -> Result<Ref<T>> {
        let found = lock(&TABLE).slots.get(&self.0).map(|slot| (slot.noun, slot.object.upgrade()));
        let problem = match found {
            None if self.is_null() => "is null".to_owned(),
            None => format!("is not {}", with_article(T::NOUN)),
            Some((noun, ..)) if noun != T::NOUN => format!("is {}, not {}", with_article(noun), with_article(T::NOUN)),
            Some((_, object)) => match object.map(Arc::downcast) {
                Some(Ok(object)) => return Ok(object),
                _ => format!("is {} that has been released", with_article(T::NOUN)),
            },
        };
        Err(Error::misuse(T::INVALID, format!("`{name}` {problem}")))
    }

    pub fn retain(self) -> Result {
        let object = self.get(T::PARAMETER)?;
        if self.count() == 0 {
            object.value.revived();
        }
        lock(&TABLE)
            .slots
            .entry(self.0)
            .and_modify(|slot| (slot.count, slot.kept) = (slot.count + 1, Some(object as _)));
        Ok(())
    }

    pub fn release(self) -> Result {
        let object = self.get(T::PARAMETER)?;
        let left = lock(&TABLE).slots.get_mut(&self.0).and_then(|slot| {
            slot.count = slot.count.checked_sub(1)?;
            slot.kept.take_if(|_| slot.count == 0);
            Some(slot.count)
        });
        let too_often = || format!("the {} is released more often than it was retained", T::NOUN);
        if left.ok_or_else(|| Error::misuse(T::INVALID, too_often()))? == 0 {
            object.value.released();
        }
        Ok(())
    }

    pub fn count(self) -> u32 {
        lock(&TABLE).slots.get(&self.0).map_or(0, |slot| slot.count)
    }
}

impl<T> Handle<T> {
    pub fn from_address(address: usize) -> Self {
        Self(address, PhantomData)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        lock(&TABLE).released.push_back(self.handle.0);
    }
}

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self::from_address(0)
    }
}
