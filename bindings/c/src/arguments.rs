//! Checks what a caller has passed. Each function needs a pointer that is null or good, as the header says.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

use serde::de::DeserializeOwned;
use tonegraph::Tween;

use crate::result::Failure;

/// No struct will come near this, so a greater `size` was never set.
const LARGEST_STRUCT: usize = 4096;

pub(crate) unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>, Failure> {
    if pointer.is_null() {
        return Ok(None);
    }
    let text = unsafe { CStr::from_ptr(pointer) }.to_str();
    text.map(Some).map_err(|_| Failure::invalid(format!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    unsafe { optional_text(pointer, name) }?.ok_or_else(|| Failure::null(name))
}

/// One of the fixed values that a file can have too, such as `critical`.
pub(crate) unsafe fn word<T: DeserializeOwned>(pointer: *const c_char, name: &str) -> Result<Option<T>, Failure> {
    let Some(word) = unsafe { optional_text(pointer, name) }? else { return Ok(None) };
    serde_json::from_value(word.into()).map_err(|error| Failure::invalid(format!("`{name}`: {error}")))
}

pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    if count == 0 {
        Ok(&[])
    } else if pointer.is_null() {
        Err(Failure::null(name))
    } else if !can_be_slice(pointer, count) {
        Err(Failure::invalid(format!("`{name}` is misaligned, or can't have {count} items")))
    } else {
        Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
    }
}

pub(crate) fn can_be_slice<T>(pointer: *const T, count: usize) -> bool {
    pointer.is_aligned() && count <= isize::MAX as usize / size_of::<T>()
}

/// A place for a result that the caller must take.
pub(crate) unsafe fn out<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>, Failure> {
    unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() }.ok_or_else(|| Failure::null(name))
}

/// Writes a result that the caller need not take.
pub(crate) unsafe fn offer<T>(pointer: *mut T, value: T) {
    if !pointer.is_null() {
        unsafe { pointer.write(value) };
    }
}

/// 0 stands for the default, which is just long enough not to click.
pub(crate) fn tween(seconds: f64) -> Tween {
    if seconds == 0.0 { Tween::default() } else { Tween::seconds(seconds) }
}

/// A struct that a later release can add fields to.
///
/// # Safety
///
/// It starts with `size: u32`, and any bytes are a value of it. A new field must start past its earlier `size_of`, since an old
/// program's padding can hold anything.
pub(crate) unsafe trait Growable: Copy {}

unsafe fn declared_size<T: Growable>(pointer: *const T, name: &str) -> Result<usize, Failure> {
    if pointer.is_null() {
        return Err(Failure::null(name));
    }
    let size = unsafe { pointer.cast::<u32>().read_unaligned() } as usize;
    if size == 0 || size > LARGEST_STRUCT || !size.is_multiple_of(align_of::<T>()) {
        return Err(Failure::invalid(format!("`{name}` has a `size` of {size}: set it to the struct's `sizeof`")));
    }
    Ok(size)
}

/// What an older program lacks is zero. A newer one is refused only if it uses what this release lacks.
pub(crate) unsafe fn read_struct<T: Growable>(pointer: *const T, name: &str) -> Result<T, Failure> {
    let size = unsafe { declared_size(pointer, name) }?;
    let known = size.min(size_of::<T>());
    let unknown = unsafe { std::slice::from_raw_parts(pointer.cast::<u8>().add(known), size - known) };
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(Failure::invalid(format!("`{name}` sets fields of a later release than this library")));
    }
    let mut value = MaybeUninit::<T>::zeroed();
    unsafe {
        value.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(pointer.cast(), known);
        Ok(value.assume_init())
    }
}

/// The same, where null stands for all the defaults.
pub(crate) unsafe fn read_options<T: Growable>(pointer: *const T, name: &str) -> Result<T, Failure> {
    unsafe { if pointer.is_null() { Ok(std::mem::zeroed()) } else { read_struct(pointer, name) } }
}

/// A struct of the caller's that is to be filled in, as far as both sides know it.
pub(crate) struct OutStruct<T> {
    pointer: *mut T,
    size: usize,
}

impl<T: Growable> OutStruct<T> {
    pub unsafe fn new(pointer: *mut T, name: &str) -> Result<Self, Failure> {
        Ok(Self { pointer, size: unsafe { declared_size(pointer, name) }?.min(size_of::<T>()) })
    }

    /// Leaves the caller's `size` as it is.
    pub fn write(self, value: T) {
        let start = size_of::<u32>();
        let source = std::ptr::from_ref(&value).cast::<u8>();
        unsafe { self.pointer.cast::<u8>().add(start).copy_from_nonoverlapping(source.add(start), self.size - start) };
    }
}

/// A pointer of the program's, which is handed back once nothing needs it.
pub(crate) struct UserData {
    pub pointer: *mut c_void,
    pub release: Option<unsafe extern "C" fn(*mut c_void)>,
}

// The header says that callbacks come from any thread.
unsafe impl Send for UserData {}
unsafe impl Sync for UserData {}

impl Drop for UserData {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            unsafe { release(self.pointer) };
        }
    }
}
