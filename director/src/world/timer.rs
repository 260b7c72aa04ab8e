//! When the world ticks: about 60 times a second while anything can change, and not at all otherwise.

use tonegraph_graph::BLOCK_FRAMES;

pub(crate) struct TickTimer {
    pub period_blocks: u32,
    pub ticks: usize,
    /// The program moves things itself. Ticks that were sent ahead would then hold up its calls.
    pub is_steered: bool,
    last: Option<u64>,
    next: u64,
    /// It rests after the first tick from here on.
    busy_until: Option<u64>,
    changed_at: u64,
    is_hurried: bool,
    sample_rate: u64,
}

impl TickTimer {
    pub fn new(sample_rate: u32) -> Self {
        let period_blocks = ((sample_rate as f32 / 60.0 / BLOCK_FRAMES as f32).round() as u32).max(1);
        let sample_rate = sample_rate.into();
        Self {
            period_blocks,
            ticks: 0,
            is_steered: false,
            last: None,
            next: 0,
            busy_until: None,
            changed_at: 0,
            is_hurried: false,
            sample_rate,
        }
    }

    pub fn period(&self) -> u64 {
        u64::from(self.period_blocks) * BLOCK_FRAMES as u64
    }

    /// Notes a change at `frame`, and leaves a second for all to settle.
    pub fn mark_changed(&mut self, frame: u64) {
        if self.busy_until.is_none() {
            self.next = frame;
        }
        self.is_hurried |= frame == 0;
        self.changed_at = frame;
        self.stay_until(frame + self.sample_rate);
    }

    /// Notes a change that must not wait for the next tick.
    pub fn hurry(&mut self, frame: u64) {
        self.mark_changed(frame);
        self.is_hurried = true;
    }

    pub fn stay_until(&mut self, frame: u64) {
        self.busy_until = self.busy_until.max(Some(frame));
    }

    /// Leaves time after the last change for work that is spread over this many ticks.
    pub fn allow_for(&mut self, ticks: usize) {
        self.stay_until(self.changed_at + self.sample_rate + 2 * ticks as u64 * self.period());
    }

    /// Whether it had ticked for the last time by `frame`, and nothing has changed since.
    pub fn is_at_rest_by(&self, frame: u64) -> bool {
        self.busy_until.is_none() && self.last.is_none_or(|last| last <= frame)
    }

    pub fn is_hurried(&self) -> bool {
        self.is_hurried
    }

    /// The frame of the next tick, given that nothing can land before `earliest`.
    pub fn due(&self, earliest: u64) -> Option<u64> {
        let next_block = self.last.filter(|&last| last > 0).map_or(0, |last| last + 1);
        self.busy_until.map(|_| if self.is_hurried { next_block.min(self.next) } else { self.next }.max(earliest))
    }

    /// Counts a tick, and returns the frames since the last, leaving out any rest.
    pub fn tick(&mut self, frame: u64) -> u64 {
        let is_on_the_beat = (self.next..self.next + self.period()).contains(&frame);
        self.next = if is_on_the_beat { self.next } else { frame } + self.period();
        // However often it ticks before the clock starts, the turns must fall in the same way afterwards.
        self.ticks = if frame == 0 { 0 } else { self.ticks.wrapping_add(1) };
        self.last.replace(frame).map_or(0, |last| frame.saturating_sub(last).min(4 * self.period()))
    }

    pub fn plan_next(&mut self, frame: u64) {
        self.is_hurried = false;
        self.busy_until.take_if(|until| *until <= frame);
    }
}
