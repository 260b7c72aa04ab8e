//! A play's own clock, and the fades and tweens that stand still with it.

use crate::rules::Level;
use crate::tween::{Glide, Smoothed};

/// A position that moves at a steady rate, so that a play with nothing changing need not be looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Clock {
    /// The position on `frame` of the engine's clock.
    pub position: f64,
    pub frame: u64,
    /// Positions for each frame.
    pub rate: f64,
}

impl Clock {
    pub fn position_at(&self, frame: u64) -> f64 {
        self.position + self.rate * (frame as f64 - self.frame as f64)
    }

    /// The same, but no earlier than where it last started or changed its rate.
    pub fn position_from_start(&self, frame: u64) -> f64 {
        self.position_at(frame.max(self.frame)).max(0.0)
    }

    fn set_rate(&mut self, frame: u64, rate: f64) {
        if rate != self.rate {
            let frame = frame.max(self.frame);
            *self = Self { position: self.position_at(frame), frame, rate };
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Timeline {
    pub clock: Clock,
    /// Counts seeks.
    pub jumps: u32,
    /// By [`Level`].
    levels: [Smoothed; Level::ALL.len()],
    /// That of its bus, in the coming block.
    pub bus_speed: f32,
    /// The fade in at its start and out at its stop.
    pub fade: Smoothed,
    pause_fade: Smoothed,
    seek_fade: Smoothed,
    /// By a command of its own.
    is_paused: bool,
    /// Its bus, or the music that it belongs to, is paused.
    is_held: bool,
    /// It was stopped while paused. Any other fade stands still during a pause.
    fades_while_paused: bool,
    pending_seek: Option<f64>,
}

impl Timeline {
    pub fn new(position: f64, levels: [f32; Level::ALL.len()], fade_in: Option<Glide>) -> Self {
        let mut timeline = Self {
            clock: Clock { position, frame: 0, rate: 0.0 },
            jumps: 0,
            levels: levels.map(Smoothed::new),
            bus_speed: 1.0,
            fade: Smoothed::new(1.0),
            pause_fade: Smoothed::new(1.0),
            seek_fade: Smoothed::new(1.0),
            is_paused: false,
            is_held: false,
            fades_while_paused: false,
            pending_seek: None,
        };
        if let Some(glide) = fade_in {
            timeline.fade_in(glide);
        }
        timeline
    }

    pub fn level(&self, level: Level) -> &Smoothed {
        &self.levels[level as usize]
    }

    pub fn set_level(&mut self, level: Level, goal: f32, glide: Glide) {
        match level {
            Level::Gain | Level::Pan => self.levels[level as usize].set(goal, glide),
            _ => self.levels[level as usize].set_between_blocks(goal, glide),
        }
    }

    /// What its voices sound at, apart from their bus's speed.
    pub fn pitch(&self) -> f32 {
        self.level(Level::Pitch).value() * self.level(Level::SoundPitch).value()
    }

    /// How fast its clock runs.
    pub fn speed(&self) -> f32 {
        self.pitch() * self.level(Level::Tempo).value() * self.bus_speed
    }

    /// The same in the coming block, if it plays.
    #[inline]
    pub fn next_speed(&self) -> f32 {
        let next = |level: Level| self.level(level).next_value();
        next(Level::Pitch) * next(Level::SoundPitch) * next(Level::Tempo) * self.bus_speed
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused || self.is_held
    }

    pub fn is_paused_itself(&self) -> bool {
        self.is_paused
    }

    pub fn is_seeking(&self) -> bool {
        self.pending_seek.is_some()
    }

    /// Where it is on a frame of the coming block, or where a seek is taking it.
    pub fn place(&self, frame: u64) -> f64 {
        self.pending_seek.unwrap_or_else(|| self.clock.position_from_start(frame))
    }

    /// The gain of the fades around a pause and a seek.
    pub fn transport(&self) -> f32 {
        self.pause_fade.value() * self.seek_fade.value()
    }

    /// Takes over those fades from a play that it is joined to.
    pub fn share_transport(&mut self, leader: &Self) {
        self.pause_fade = leader.pause_fade;
        self.seek_fade = leader.seek_fade;
    }

    /// Whether the clock moves in the coming block. It does until a pause or a seek has faded it out.
    pub fn is_running(&self) -> bool {
        !self.pause_fade.has_reached_zero() && !self.seek_fade.has_reached_zero()
    }

    pub fn is_frozen(&self) -> bool {
        self.is_paused() && self.pause_fade.has_reached_zero()
    }

    /// Has the clock leave its first position on this frame.
    pub fn schedule(&mut self, frame: u64) {
        self.clock.frame = frame;
        self.clock.rate = self.next_speed().into();
    }

    /// Puts the clock at a position on a frame, where the playheads are already.
    pub fn set_position(&mut self, frame: u64, position: f64) {
        self.clock.position = position;
        self.clock.frame = frame;
    }

    pub fn fade_in(&mut self, glide: Glide) {
        self.fade = Smoothed::new(0.0);
        self.fade.set(1.0, glide);
    }

    /// `is_fading_out` is whether it has been stopped before, since a second stop can only bring the end nearer.
    pub fn fade_out(&mut self, glide: Glide, is_fading_out: bool) {
        if !is_fading_out || glide.blocks < self.fade.blocks_left() {
            self.fade.set(0.0, glide);
        }
        self.fades_while_paused = self.is_paused();
    }

    pub fn set_paused(&mut self, is_paused: bool, glide: Glide) {
        let was_paused = self.is_paused;
        self.is_paused = is_paused;
        // While it is held it is silent or nearly so, and its own slow fade must not draw that out.
        if !self.is_held && (is_paused || was_paused) {
            self.follow_pause(glide);
        }
    }

    #[inline]
    pub fn set_held(&mut self, is_held: bool, glide: Glide) {
        if is_held != self.is_held {
            self.is_held = is_held;
            self.follow_pause(glide);
        }
    }

    fn follow_pause(&mut self, glide: Glide) {
        if !self.is_paused() {
            self.pause_fade.set(1.0, glide);
        } else if !self.pause_fade.has_reached_zero() {
            self.pause_fade.set(0.0, glide);
        }
    }

    /// Fades out for a seek.
    pub fn fade_for_seek(&mut self, position: f64, declick: Glide) {
        if self.transport() == 0.0 {
            self.seek_fade = Smoothed::new(0.0);
        } else if !self.is_seeking() {
            self.seek_fade.set(0.0, declick);
        }
        self.pending_seek = Some(position);
    }

    /// Where it is going, once it has faded out for a seek.
    #[inline]
    pub fn due_seek(&self) -> Option<f64> {
        self.pending_seek.filter(|_| !self.is_running())
    }

    /// Jumps, and fades back in.
    pub fn jump(&mut self, frame: u64, position: f64, declick: Glide) {
        self.pending_seek = None;
        self.jumps = self.jumps.wrapping_add(1);
        self.set_position(frame, position);
        if self.pause_fade.value() == 0.0 {
            self.seek_fade = Smoothed::new(1.0);
        } else {
            self.seek_fade.set(1.0, declick);
        }
    }

    /// Moves the levels on by a block, as they do while it waits to start. Returns whether any was moving.
    #[inline]
    pub fn advance_levels(&mut self) -> bool {
        let mut was_moving = false;
        for level in &mut self.levels {
            was_moving |= level.is_moving();
            level.advance();
        }
        was_moving
    }

    /// Moves on through the block at `frame`, and returns whether anything was changing.
    #[inline]
    pub fn advance(&mut self, frame: u64) -> bool {
        let is_frozen = self.is_frozen();
        let is_running = self.is_running();
        let mut was_moving = self.is_seeking() || self.pause_fade.is_moving() || self.seek_fade.is_moving();
        self.pause_fade.advance();
        self.seek_fade.advance();
        if !is_frozen {
            was_moving |= self.advance_levels();
        }
        if !is_frozen || self.fades_while_paused {
            was_moving |= self.fade.is_moving();
            self.fade.advance();
        }
        self.clock.set_rate(frame, if is_running { self.speed().into() } else { 0.0 });
        was_moving
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(timeline: &mut Timeline, blocks: std::ops::Range<u64>) {
        for block in blocks {
            timeline.advance(128 * block);
        }
    }

    #[test]
    fn the_clock_runs_at_the_product_of_both_pitches() {
        let mut timeline = Timeline::new(10.0, [1.0, 2.0, 0.0, 1.5, 1.0], None);
        run(&mut timeline, 0..4);
        assert_eq!(timeline.clock.position_at(512), 10.0 + 3.0 * 512.0);
    }

    #[test]
    fn a_pause_stops_the_clock_at_the_end_of_its_fade() {
        let mut timeline = Timeline::new(0.0, [1.0, 1.0, 0.0, 1.0, 1.0], None);
        timeline.set_paused(true, Glide::declick(4));
        run(&mut timeline, 0..50);
        assert_eq!(timeline.clock.position_at(50 * 128), 4.0 * 128.0);
    }
}
