//! How one voice of a sound is played, and what chance does to that.

use tonegraph_graph::random;
use tonegraph_mixer_model::{BusSend, Name};
use tonegraph_nodes::Selector;
use tonegraph_scheduler::VoiceRole;

use super::{Curve, SoundLayer};
use crate::error::{Fault, MILLISECONDS, in_range};

/// All about a voice but its clip.
#[derive(Clone)]
pub(crate) struct Voicing {
    pub role: VoiceRole,
    pub gain_db: f32,
    pub pitch: f32,
    pub delay_ms: f32,
    /// The voice from whose end its delay counts, if not the play's lead-in.
    pub follows: Option<usize>,
    pub is_looping: bool,
    /// All that move it, apart from those for the pitch of its whole play.
    pub curves: Vec<Curve>,
    /// If not its play's.
    pub bus: Option<Name>,
    pub sends: Vec<BusSend>,
}

impl Voicing {
    /// That of a clip that is played by itself.
    pub const PLAIN: Self = Self {
        role: VoiceRole::Body,
        gain_db: 0.0,
        pitch: 1.0,
        delay_ms: 0.0,
        follows: None,
        is_looping: false,
        curves: Vec::new(),
        bus: None,
        sends: Vec::new(),
    };

    /// What it comes to in a sound that is played by `outer`.
    pub fn within(&self, outer: &Self) -> Self {
        Self {
            role: self.role,
            gain_db: outer.gain_db + self.gain_db,
            pitch: outer.pitch * self.pitch,
            // An inner sound's time runs at its pitch, as a play's does.
            delay_ms: (outer.delay_ms + self.delay_ms / outer.pitch).min(*MILLISECONDS.end()),
            follows: outer.follows,
            is_looping: self.is_looping || (outer.is_looping && self.role == VoiceRole::Body),
            curves: [&outer.curves[..], &self.curves].concat(),
            bus: self.bus.clone().or_else(|| outer.bus.clone()),
            sends: [&outer.sends[..], &self.sends].concat(),
        }
    }
}

/// What a layer leaves to chance.
pub(crate) struct Odds {
    chance: f32,
    jitter: Selector,
    delay_ms: [f32; 2],
}

impl Odds {
    /// Gives `None` for a layer that is the same in every play.
    pub fn of(layer: &SoundLayer) -> Result<Option<Self>, Fault> {
        let ranges = [layer.random_gain_db, layer.random_pitch, layer.random_delay_ms];
        if layer.chance.is_none() && ranges.iter().all(Option::is_none) {
            return Ok(None);
        }
        in_range("chance", layer.chance, 0.0..=1.0)?;
        let delay_ms = layer.random_delay_ms.unwrap_or_default();
        in_range("random_delay_ms", delay_ms[0], MILLISECONDS)?;
        in_range("random_delay_ms", delay_ms[1], delay_ms[0]..=*MILLISECONDS.end())?;
        let jitter = jitter(layer.random_gain_db, layer.random_pitch)?;
        Ok(Some(Self { chance: layer.chance.unwrap_or(1.0), jitter, delay_ms }))
    }

    /// The layer's voicing in one play, unless it is left out of that.
    pub fn draw(&self, usual: &Voicing, seed: u64) -> Option<Voicing> {
        let drawn = self.jitter.pick(seed, 1);
        let [least_ms, most_ms] = self.delay_ms;
        (random::unit(seed, 0) < self.chance).then(|| Voicing {
            gain_db: usual.gain_db + drawn.gain_db,
            pitch: usual.pitch * drawn.pitch,
            delay_ms: usual.delay_ms + least_ms + (most_ms - least_ms) * random::unit(seed, 1),
            ..usual.clone()
        })
    }
}

/// What draws a gain and a pitch.
pub(super) fn jitter(gain_db: Option<[f32; 2]>, pitch: Option<[f32; 2]>) -> Result<Selector, Fault> {
    let jitter =
        Selector::default().random_gain_db(gain_db.unwrap_or([0.0; 2])).random_pitch(pitch.unwrap_or([1.0; 2]));
    jitter.check().map(|()| jitter)
}
