//! The calls that give samples.
//!
//! An audio callback must not wait for the table of engines. So pulled engines' renderers have slots of their own, whose
//! locks are only ever tried.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tonegraph::{Layout, Renderer};

use crate::arguments::can_be_slice;
use crate::engine::{Driven, ENGINES, TgEngine};
use crate::result::{Failure, TgResult, guard};

const MOST_PULLED: usize = 64;

struct Slot {
    /// 0 while it is free.
    engine: AtomicU64,
    /// With its engine's id, since the slot can change hands between a look at `engine` and the lock.
    renderer: Mutex<Option<(u64, Renderer)>>,
}

static SLOTS: [Slot; MOST_PULLED] =
    [const { Slot { engine: AtomicU64::new(0), renderer: Mutex::new(None) } }; MOST_PULLED];

impl Slot {
    /// It spins, since a waiter that slept would have the callback make a system call to wake it.
    fn replace(&self, renderer: Option<(u64, Renderer)>) -> Option<(u64, Renderer)> {
        loop {
            if let Some(mut held) = self.renderer.try_lock() {
                return std::mem::replace(&mut held, renderer);
            }
            std::thread::yield_now();
        }
    }
}

/// Frees its slot and its renderer when it is dropped.
pub(crate) struct RendererSlot(&'static Slot);

impl RendererSlot {
    pub fn take(engine: u64, renderer: Renderer) -> Result<Self, Failure> {
        let claim = |slot: &&Slot| slot.engine.compare_exchange(0, engine, Ordering::AcqRel, Ordering::Relaxed).is_ok();
        let full = || Failure::new(TgResult::TooLarge, format!("there can be {MOST_PULLED} pulled engines at once"));
        let slot = SLOTS.iter().find(claim).ok_or_else(full)?;
        slot.replace(Some((engine, renderer)));
        Ok(Self(slot))
    }
}

impl Drop for RendererSlot {
    fn drop(&mut self) {
        self.0.replace(None);
        self.0.engine.store(0, Ordering::Release);
    }
}

/// The caller's buffer, made silent.
unsafe fn silence<'a>(samples: *mut f32, count: usize) -> Result<&'a mut [f32], TgResult> {
    if count == 0 {
        Ok(&mut [])
    } else if samples.is_null() {
        Err(TgResult::Null)
    } else if !can_be_slice(samples, count) {
        Err(TgResult::Invalid)
    } else {
        unsafe {
            samples.write_bytes(0, count);
            Ok(std::slice::from_raw_parts_mut(samples, count))
        }
    }
}

/// `render` is given the renderer and the number of frames that `count` samples make.
fn pull(
    engine: TgEngine,
    count: usize,
    render: impl FnOnce(&mut Renderer, usize) -> Result<(), TgResult>,
) -> Result<(), TgResult> {
    if engine.id == 0 {
        return Err(TgResult::Null);
    }
    let slot =
        SLOTS.iter().find(|slot| slot.engine.load(Ordering::Acquire) == engine.id).ok_or(TgResult::StaleHandle)?;
    let mut held = slot.renderer.try_lock().ok_or(TgResult::Invalid)?;
    let (_, renderer) = held.as_mut().filter(|(id, _)| *id == engine.id).ok_or(TgResult::StaleHandle)?;
    let channels = renderer.layout().channels();
    if !count.is_multiple_of(channels) {
        return Err(TgResult::Invalid);
    }
    catch_unwind(AssertUnwindSafe(|| render(renderer, count / channels))).unwrap_or(Err(TgResult::Panic))
}

/// Fills `samples` with a pulled engine's next interleaved frames. `count` is frames times channels.
///
/// It never allocates, frees or waits, and so leaves `tg_last_error` alone. If it fails, the samples are silent. The result is then
/// `STALE_HANDLE` for any engine but a pulled one that is alive, and `INVALID` for part of a frame, or if another thread is rendering.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_render(engine: TgEngine, samples: *mut f32, count: usize) -> TgResult {
    let outcome = unsafe { silence(samples, count) }.and_then(|samples| {
        pull(engine, count, |renderer, _| {
            renderer.render(samples);
            Ok(())
        })
    });
    outcome.err().unwrap_or(TgResult::Ok)
}

/// The same, with as many frames of interleaved `input` for the graph's `input` nodes. The two buffers must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_render_with_input(
    engine: TgEngine,
    input: *const f32,
    input_channels: u32,
    samples: *mut f32,
    count: usize,
) -> TgResult {
    let outcome = unsafe { silence(samples, count) }.and_then(|samples| {
        pull(engine, count, |renderer, frames| {
            let layout = Layout::with_channels(input_channels as usize).ok_or(TgResult::Invalid)?;
            let input_count = frames.saturating_mul(layout.channels());
            if input.is_null() {
                return Err(TgResult::Null);
            } else if !can_be_slice(input, input_count) {
                return Err(TgResult::Invalid);
            }
            renderer.render_with_input(unsafe { std::slice::from_raw_parts(input, input_count) }, layout, samples);
            Ok(())
        })
    });
    outcome.err().unwrap_or(TgResult::Ok)
}

/// Fills `samples` with an offline engine's next interleaved frames. `count` is frames times channels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tg_render_offline(engine: TgEngine, samples: *mut f32, count: usize) -> TgResult {
    guard(|| {
        let unusable =
            |code| Failure::new(code, format!("`samples` is null or misaligned, or can't have {count} items"));
        let samples = unsafe { silence(samples, count) }.map_err(unusable)?;
        match &mut *ENGINES.get(engine.id)?.driven.lock() {
            Driven::Offline(offline) => Ok(offline.render_into(samples)?),
            _ => Err(Failure::invalid("the engine is not an offline one")),
        }
    })
}
