//! The WebAssembly module of the npm package. The worklet and both Workers each run an instance of it, in their own role.
//!
//! JavaScript writes a message into the [`inbox`] and calls [`receive`]. The module speaks through the import `post`.

// Its import links nowhere else, but it can be linted anywhere.
#![cfg(any(target_family = "wasm", clippy))]
#![allow(unsafe_code)]

mod channel;
mod loading;
mod news;
mod playing;

use std::cell::RefCell;

use tonegraph::split::Streamer;

use self::channel::{Channel, decode, send};
use self::loading::Loading;
use self::news::News;
use self::playing::Playing;

thread_local! {
    static INBOX: RefCell<Vec<u8>> = RefCell::default();
    static LOADING: RefCell<Loading> = RefCell::default();
    static STREAMER: RefCell<Streamer> = RefCell::default();
    static PLAYING: RefCell<Option<Playing>> = RefCell::default();
}

/// Has warnings and panics reported to the page.
#[unsafe(no_mangle)]
pub extern "C" fn start() {
    news::report_warnings_and_panics();
}

/// Makes room for a message, and gives its address.
#[unsafe(no_mangle)]
pub extern "C" fn inbox(length: usize) -> *mut u8 {
    INBOX.with_borrow_mut(|inbox| {
        *inbox = vec![0; length];
        inbox.as_mut_ptr()
    })
}

/// Acts on the message in the inbox.
#[unsafe(no_mangle)]
pub extern "C" fn receive(channel: Channel) {
    let bytes = INBOX.take();
    match channel {
        Channel::File => LOADING.with_borrow(|loading| loading.add_file(&bytes)),
        Channel::Job => LOADING.with_borrow_mut(|loading| loading.carry_out(&bytes)),
        Channel::Request => LOADING.with_borrow_mut(|loading| loading.answer(decode(&bytes))),
        Channel::Order => {
            if let Some(answer) = STREAMER.with_borrow_mut(|streamer| streamer.answer(decode(&bytes))) {
                send(answer);
            }
        }
        Channel::Setup => match Playing::new(decode(&bytes)) {
            Ok(playing) => PLAYING.set(Some(playing)),
            Err(error) => News::Crashed(error.to_string()).post(),
        },
        Channel::Delivery => with_playing(|playing| playing.player.receive(decode(&bytes))),
        Channel::Calls => with_playing(|playing| playing.take_calls(&bytes)),
        Channel::News | Channel::Capture => {}
    }
}

fn with_playing<T: Default>(work: impl FnOnce(&mut Playing) -> T) -> T {
    PLAYING.with_borrow_mut(|playing| playing.as_mut().map(work).unwrap_or_default())
}

/// Whether the loader's next message should wait.
#[unsafe(no_mangle)]
pub extern "C" fn is_busy() -> bool {
    with_playing(|playing| playing.player.is_busy())
}

/// Does the control side's work for one block, and returns whether it has more.
#[unsafe(no_mangle)]
pub extern "C" fn update() -> bool {
    with_playing(Playing::update)
}

/// Renders the next frames, and gives the address of their interleaved samples. It is 0 until there is an engine.
#[unsafe(no_mangle)]
pub extern "C" fn render(frames: usize) -> usize {
    with_playing(|playing| playing.render(frames).as_ptr().addr())
}
