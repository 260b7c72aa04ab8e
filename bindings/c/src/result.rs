//! What a call returns, and the text that it gives back.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use tonegraph::{Error, ErrorKind};

/// How a call went. A later release may have more kinds of failure.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TgResult {
    /// It succeeded.
    Ok = 0,
    /// A pointer or a handle that it needs is null.
    Null = 1,
    /// What a handle named has been freed or removed.
    StaleHandle = 2,
    /// The handle of a play or an emitter belongs to another engine.
    ForeignHandle = 3,
    /// Nothing has this name.
    UnknownName = 4,
    /// A value, a definition or a command makes no sense.
    Invalid = 5,
    /// Nodes or buses can't be connected in this way.
    Wiring = 6,
    /// A clip has yet to be loaded, so the same call may succeed later.
    NotLoaded = 7,
    /// A sound's clip could not be loaded.
    MissingClip = 8,
    /// The renderer has stalled, so the same call may succeed later.
    Backlog = 9,
    /// Something is past a limit of size or memory.
    TooLarge = 10,
    /// There is no such file.
    FileNotFound = 11,
    /// A file could not be read or written.
    Io = 12,
    /// What a file holds can't be used.
    BadFile = 13,
    /// What was stored is of a version that this release can't read.
    UnsupportedVersion = 14,
    /// No sound card can be opened.
    Device = 15,
    /// The library was built without the feature that the call needs.
    NotBuilt = 16,
    /// The library has a fault. It has been contained, but the call may be half done.
    Panic = 17,
}

pub(crate) struct Failure {
    pub code: TgResult,
    pub message: String,
}

impl Failure {
    pub fn new(code: TgResult, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(TgResult::Invalid, message)
    }

    pub fn null(name: &str) -> Self {
        Self::new(TgResult::Null, format!("`{name}` is null"))
    }

    #[cfg(not(all(feature = "device", feature = "inspector")))]
    pub fn not_built(feature: &str) -> Self {
        Self::new(TgResult::NotBuilt, format!("the library was built without its `{feature}` feature"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error.kind() {
            ErrorKind::UnknownName => TgResult::UnknownName,
            ErrorKind::Wiring => TgResult::Wiring,
            ErrorKind::StaleHandle | ErrorKind::EngineDropped => TgResult::StaleHandle,
            ErrorKind::ForeignHandle => TgResult::ForeignHandle,
            ErrorKind::NotLoaded => TgResult::NotLoaded,
            ErrorKind::MissingClip => TgResult::MissingClip,
            ErrorKind::Backlog => TgResult::Backlog,
            ErrorKind::TooLarge => TgResult::TooLarge,
            ErrorKind::FileNotFound => TgResult::FileNotFound,
            ErrorKind::Io => TgResult::Io,
            ErrorKind::BadFile => TgResult::BadFile,
            ErrorKind::UnsupportedVersion => TgResult::UnsupportedVersion,
            ErrorKind::Device => TgResult::Device,
            _ => TgResult::Invalid,
        };
        Self::new(code, error.to_string())
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::invalid(error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    static LAST_TEXT: RefCell<CString> = RefCell::default();
}

/// Runs a call's body, so that neither its error nor a panic gets past the boundary.
pub(crate) fn guard(body: impl FnOnce() -> Result<(), Failure>) -> TgResult {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Failure::new(TgResult::Panic, format!("tonegraph panicked: {}", cause.unwrap_or("no cause was given"))))
    });
    let Err(failure) = outcome else { return TgResult::Ok };
    // A destructor of the program's may call after its thread's locals have gone.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_text(&failure.message)));
    failure.code
}

/// A zero would cut the text short, so it becomes U+FFFD.
pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Keeps text for the calling thread, until that thread is given other text.
pub(crate) fn lend_text(text: &str) -> *const c_char {
    LAST_TEXT.with_borrow_mut(|last| {
        *last = c_text(text);
        last.as_ptr()
    })
}

/// Why this thread's latest call to fail did so. The text stays good until its next failure. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as `0.1.0`. Never waits.
#[unsafe(no_mangle)]
pub extern "C" fn tg_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_result_with_its_cause() {
        assert_eq!(guard(|| panic!("a zero: {}", '\0')), TgResult::Panic);
        let message = unsafe { std::ffi::CStr::from_ptr(tg_last_error()) };
        assert_eq!(message.to_str(), Ok("tonegraph panicked: a zero: \u{fffd}"));
    }
}
