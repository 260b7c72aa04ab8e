//! Translates version 1's small values, which hold no numbers that stand for names.

use tonegraph_scheduler::capture::format;

use super::types::{Ambisonic, Easing, Feed, Glide, Limit, Placement, Stealing, StopReason};

impl Feed {
    /// It started wherever its voice did, on `first_frame`.
    pub fn starting_from(self, first_frame: u64) -> format::Feed {
        let buffer = |(target_frames, most_frames)| format::JitterBuffer { target_frames, most_frames };
        format::Feed {
            number: self.number,
            channels: self.channels,
            capacity_frames: self.frames,
            first_frame: first_frame as i64,
            jitter_buffer: self.jitter.map(buffer),
        }
    }
}

impl From<Placement> for format::Placement {
    fn from(old: Placement) -> Self {
        let Placement { direction, up, direct, speakers, own_filter, bed, reverb, doppler, occlusion, tone } = old;
        Self { direction, up, direct, speakers, own_filter, bed, reverb, doppler, occlusion, tone, propagation: None }
    }
}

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

impl From<Limit> for format::Limit {
    fn from(limit: Limit) -> Self {
        let stealing = match limit.stealing {
            Stealing::Quietest => format::Stealing::Quietest,
            Stealing::Oldest => format::Stealing::Oldest,
            Stealing::Refuse => format::Stealing::Refuse,
        };
        Self { voices: limit.voices, stealing }
    }
}

impl From<Ambisonic> for format::Ambisonic {
    fn from(ambisonic: Ambisonic) -> Self {
        match ambisonic {
            Ambisonic::Ambix => Self::Ambix,
            Ambisonic::Fuma => Self::Fuma,
            Ambisonic::Uhj => Self::Uhj,
        }
    }
}

impl From<StopReason> for format::StopReason {
    fn from(reason: StopReason) -> Self {
        match reason {
            StopReason::InputRemoved => Self::InputRemoved,
            StopReason::LevelChange => Self::Other,
            _ => Self::Explicit,
        }
    }
}
