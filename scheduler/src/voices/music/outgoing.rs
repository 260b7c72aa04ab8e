//! The tracks that have given way, and are still heard.

use tonegraph_graph::BLOCK_FRAMES;

use crate::event::StopReason;
use crate::ids::PlayId;
use crate::tween::{Easing, Glide};
use crate::voices::context::{BLOCK, Context};
use crate::voices::play::Kind;
use crate::voices::table::PlayTable;

/// A track that plays on under the next one's pick-up.
#[derive(Clone, Copy)]
pub(super) struct Lingering {
    pub play: PlayId,
    /// Where it begins to fade.
    pub position: f64,
    pub fade_frames: u64,
}

#[derive(Default)]
pub(super) struct Outgoing {
    /// Of those that are fading out, the one that takes longest.
    pub fading: Option<PlayId>,
    pub lingering: Option<Lingering>,
}

impl Outgoing {
    /// Fades a track out, from a frame of this block.
    pub fn fade(&mut self, id: PlayId, fade_frames: u64, frame: u64, table: &mut PlayTable, context: &mut Context<'_>) {
        let Some(play) = table.watch(id) else { return };
        let crossfade = crossfade(fade_frames, context);
        play.stop(StopReason::Faded, crossfade.unwrap_or(context.declick), frame, context);
        let fade_left = |id: PlayId| table.get(id).map_or(0, |play| play.timeline.fade.blocks_left());
        if crossfade.is_some() && fade_left(id) >= self.fading.map_or(0, fade_left) {
            self.fading = Some(id);
        }
    }

    /// Fades the one that lingers, if it gets to its place in this block.
    pub fn fade_if_due(&mut self, table: &mut PlayTable, context: &mut Context<'_>) {
        let Some(Lingering { play, position, fade_frames }) = self.lingering else { return };
        let frames = table.get(play).map_or(0.0, |play| play.frames_until(position, context).round());
        if frames < BLOCK {
            self.lingering = None;
            self.fade(play, fade_frames, context.frame_after(frames), table, context);
        }
    }

    /// Fades it now, since the track that it was waiting for is leaving too.
    pub fn stop_lingering(&mut self, table: &mut PlayTable, context: &mut Context<'_>) {
        if let Some(Lingering { play, fade_frames, .. }) = self.lingering.take() {
            self.fade(play, fade_frames, context.frame, table, context);
        }
    }

    /// Has them all take no longer than `frames`.
    pub fn hurry(&mut self, frames: u64, table: &mut PlayTable, context: &mut Context<'_>) {
        self.stop_lingering(table, context);
        let glide = crossfade(frames, context).unwrap_or(context.declick);
        for index in 0..table.watched.len() {
            let play = table.get_mut(table.watched[index]).filter(|play| play.kind == Kind::Track);
            if let Some(play) = play.filter(|play| play.stop_reason.is_some()) {
                play.stop(StopReason::Faded, glide, context.frame, context);
            }
        }
    }
}

/// Gives `None` for one that is shorter than the fade against clicks.
pub(super) fn crossfade(frames: u64, context: &Context<'_>) -> Option<Glide> {
    let blocks = (frames as f64 / BLOCK).round() as u32;
    let is_long_enough = frames >= u64::from(context.declick.blocks) * BLOCK_FRAMES as u64;
    is_long_enough.then_some(Glide { blocks, easing: Easing::EqualPower, ..Glide::default() })
}
