//! Converts the small values that hold no names, between the renderer's types and the stored ones.

use tonegraph_graph::Playhead;
use tonegraph_graph::voice::{Ambisonic, Placement, Stealing, VoiceLimit};

use super::{DAMAGED, format};
use crate::settings::MAX_VOICES;
use crate::tween::Glide;
use crate::{Easing, StopReason};

impl From<Glide> for format::Fade {
    fn from(glide: Glide) -> Self {
        let easing = match glide.easing {
            Easing::Linear => format::Easing::Linear,
            Easing::In => format::Easing::In,
            Easing::Out => format::Easing::Out,
            Easing::InOut => format::Easing::InOut,
            Easing::EqualPower => format::Easing::EqualPower,
        };
        Self { blocks: glide.blocks, easing, is_declick: glide.is_declick }
    }
}

impl From<format::Fade> for Glide {
    fn from(fade: format::Fade) -> Self {
        let easing = match fade.easing {
            format::Easing::Linear => Easing::Linear,
            format::Easing::In => Easing::In,
            format::Easing::Out => Easing::Out,
            format::Easing::InOut => Easing::InOut,
            format::Easing::EqualPower => Easing::EqualPower,
        };
        Self { blocks: fade.blocks, easing, is_declick: fade.is_declick }
    }
}

impl From<VoiceLimit> for format::Limit {
    fn from(limit: VoiceLimit) -> Self {
        let stealing = match limit.stealing {
            Stealing::Oldest => format::Stealing::Oldest,
            Stealing::Refuse => format::Stealing::Refuse,
            _ => format::Stealing::Quietest,
        };
        Self { voices: limit.voices, stealing }
    }
}

impl From<format::Limit> for VoiceLimit {
    fn from(limit: format::Limit) -> Self {
        let stealing = match limit.stealing {
            format::Stealing::Quietest => Stealing::Quietest,
            format::Stealing::Oldest => Stealing::Oldest,
            format::Stealing::Refuse => Stealing::Refuse,
        };
        Self { voices: limit.voices, stealing }
    }
}

impl format::Limit {
    pub(super) fn for_engine(self) -> Result<VoiceLimit, &'static str> {
        if self.voices <= MAX_VOICES { Ok(self.into()) } else { Err(DAMAGED) }
    }
}

impl From<Ambisonic> for format::Ambisonic {
    fn from(ambisonic: Ambisonic) -> Self {
        match ambisonic {
            Ambisonic::Fuma => Self::Fuma,
            Ambisonic::Uhj => Self::Uhj,
            _ => Self::Ambix,
        }
    }
}

impl From<format::Ambisonic> for Ambisonic {
    fn from(ambisonic: format::Ambisonic) -> Self {
        match ambisonic {
            format::Ambisonic::Ambix => Self::Ambix,
            format::Ambisonic::Fuma => Self::Fuma,
            format::Ambisonic::Uhj => Self::Uhj,
        }
    }
}

impl From<StopReason> for format::StopReason {
    fn from(reason: StopReason) -> Self {
        match reason {
            StopReason::InputRemoved => Self::InputRemoved,
            StopReason::LevelChange => Self::LevelChange,
            _ => Self::Explicit,
        }
    }
}

impl From<format::StopReason> for StopReason {
    fn from(reason: format::StopReason) -> Self {
        match reason {
            format::StopReason::InputRemoved => Self::InputRemoved,
            format::StopReason::LevelChange => Self::LevelChange,
            format::StopReason::Explicit => Self::Explicit,
        }
    }
}

impl From<Placement> for format::Placement {
    fn from(placement: Placement) -> Self {
        let Placement { direction, up, direct, speakers, own_filter, bed, reverb, doppler, muffle, tone } = placement;
        Self { direction, up, direct, speakers, own_filter, bed, reverb, doppler, muffle, tone }
    }
}

impl TryFrom<format::Placement> for Placement {
    type Error = &'static str;

    fn try_from(stored: format::Placement) -> Result<Self, &'static str> {
        let format::Placement { direction, up, direct, speakers, own_filter, bed, reverb, doppler, muffle, tone } =
            stored;
        let scalars = [direct, speakers, own_filter, bed, reverb, doppler, muffle];
        if !direction.iter().chain(&up).chain(&tone).chain(&scalars).all(|value| value.is_finite()) {
            return Err(DAMAGED);
        }
        Ok(Self { direction, up, direct, speakers, own_filter, bed, reverb, doppler, muffle, tone })
    }
}

impl From<Playhead> for format::Playhead {
    fn from(playhead: Playhead) -> Self {
        Self {
            position: playhead.position(),
            end_frame: playhead.end() as u32,
            loop_frames: playhead.repeat().map_or(0, |repeat| repeat.len() as u32),
            has_looped: playhead.has_wrapped(),
        }
    }
}

impl format::Playhead {
    /// Fails unless it lies within `frames`.
    pub(super) fn within(self, frames: usize) -> Result<Playhead, &'static str> {
        let end = self.end_frame as usize;
        let loop_start = end.checked_sub(self.loop_frames as usize).ok_or(DAMAGED)?;
        if end > frames.min(i32::MAX as usize) {
            return Err(DAMAGED);
        }
        Playhead::new(end, Some(loop_start..end)).at(self.position, self.has_looped).ok_or(DAMAGED)
    }
}
