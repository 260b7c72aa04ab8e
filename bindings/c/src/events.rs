//! Events, with the names and the fields that they have in JSON.

use std::cell::RefCell;
use std::ffi::{CString, c_char};

use serde_json::Value;
use tonegraph::Event;

use crate::arguments::{Growable, OutStruct, text};
use crate::engine::{TgEngine, handle_of};
use crate::plays::TgVoice;
use crate::result::{Failure, TgResult, c_text, guard};

/// Something that has happened. Its text stays good until the same thread polls again.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TgEvent {
    /// The struct's `sizeof`.
    pub size: u32,
    /// Such as `started`, `stopped`, `beat`, `marker` or `subtitle`. It is null if there was no event.
    pub kind: *const c_char,
    /// When it happened, by the engine's clock.
    pub frame: u64,
    /// The play that it is about, or null.
    pub voice: TgVoice,
    /// All of it, as a JSON object.
    pub json: *const c_char,
}

unsafe impl Growable for TgEvent {}

/// The text of the event that a thread has last polled.
#[derive(Default)]
struct EventText {
    json: CString,
    fields: Vec<(String, CString)>,
}

thread_local! {
    static LAST_EVENT: RefCell<EventText> = RefCell::default();
}

impl EventText {
    fn of(event: &Event) -> Result<Self, Failure> {
        let json = serde_json::to_value(event)?;
        let present = json.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let plain = |value: &Value| value.as_str().map_or_else(|| c_text(&value.to_string()), c_text);
        Ok(Self {
            fields: present.map(|(key, value)| (key.clone(), plain(value))).collect(),
            json: c_text(&json.to_string()),
        })
    }

    fn field(&self, key: &str) -> *const c_char {
        self.fields.iter().find(|(own, _)| own == key).map_or(std::ptr::null(), |(_, value)| value.as_ptr())
    }
}

/// Fills in the oldest event that no thread has seen. Call it until `kind` is null. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_poll_event(engine: TgEngine, event: *mut TgEvent) -> TgResult {
    guard(|| {
        let place = unsafe { OutStruct::new(event, "event") }?;
        let event = handle_of(engine)?.poll_event();
        LAST_EVENT.set(event.as_ref().map(EventText::of).transpose()?.unwrap_or_default());
        LAST_EVENT.with_borrow(|text| {
            place.write(TgEvent {
                size: 0,
                kind: text.field("event"),
                frame: event.as_ref().map_or(0, |event| event.frame),
                voice: event.as_ref().and_then(|event| event.kind.voice()).map(Into::into).unwrap_or_default(),
                json: text.json.as_ptr(),
            });
        });
        Ok(())
    })
}

/// A field of the event that this thread has last polled, such as `sound`, `reason`, `text` or `bar`, as text. It is null if that
/// event has no such field. Never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_event_field(key: *const c_char) -> *const c_char {
    let Ok(key) = (unsafe { text(key, "key") }) else { return std::ptr::null() };
    LAST_EVENT.try_with(|text| text.borrow().field(key)).unwrap_or(std::ptr::null())
}
