//! Converts the small values that hold no names, between the renderer's types and the stored ones.

use tonegraph_graph::voice::{Ambisonic, Placement, Stealing, VoiceLimit};

use super::{DAMAGED, format};
use crate::event::StopReason;
use crate::rules::{Boundary, Level, LineRules, Metre, MusicChange, SwitchRules, Track, Urgency, VoiceRole};
use crate::settings::MAX_VOICES;
use crate::tween::{Easing, Glide};

/// Far beyond any run, and far from overflowing when two are added.
pub(super) const MAX_FRAME: u64 = 1 << 60;

/// Converts both ways between enums whose variants have the same names and no fields.
macro_rules! same_variants {
    ($live:ident, $stored:ident: $($variant:ident),*) => {
        impl From<$live> for format::$stored {
            fn from(live: $live) -> Self {
                match live {
                    $($live::$variant => Self::$variant,)*
                }
            }
        }

        impl From<format::$stored> for $live {
            fn from(stored: format::$stored) -> Self {
                match stored {
                    $(format::$stored::$variant => Self::$variant,)*
                }
            }
        }
    };
}

same_variants!(Easing, Easing: Linear, In, Out, InOut, EqualPower);
same_variants!(VoiceRole, Role: LeadIn, Body, Ending);
same_variants!(Level, Level: Gain, Pitch, Pan, SoundPitch, Tempo);
same_variants!(Boundary, Boundary: Now, Beat, Bar, End);
same_variants!(Urgency, Urgency: Wait, Now, OnlyInSilence);

impl From<Glide> for format::Fade {
    fn from(glide: Glide) -> Self {
        Self { blocks: glide.blocks, easing: glide.easing.into(), is_declick: glide.is_declick }
    }
}

impl From<format::Fade> for Glide {
    fn from(fade: format::Fade) -> Self {
        Self { blocks: fade.blocks, easing: fade.easing.into(), is_declick: fade.is_declick, offset: 0 }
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
            StopReason::Explicit => Self::Explicit,
            _ => Self::Other,
        }
    }
}

impl From<format::StopReason> for StopReason {
    fn from(reason: format::StopReason) -> Self {
        match reason {
            format::StopReason::InputRemoved => Self::InputRemoved,
            format::StopReason::Other => Self::Faded,
            format::StopReason::Explicit => Self::Explicit,
        }
    }
}

impl From<Placement> for format::Placement {
    fn from(placement: Placement) -> Self {
        let Placement { direction, up, direct, speakers, own_filter, bed, reverb, doppler, occlusion, tone } =
            placement;
        Self { direction, up, direct, speakers, own_filter, bed, reverb, doppler, occlusion, tone }
    }
}

impl TryFrom<format::Placement> for Placement {
    type Error = &'static str;

    fn try_from(stored: format::Placement) -> Result<Self, &'static str> {
        let format::Placement { direction, up, direct, speakers, own_filter, bed, reverb, doppler, occlusion, tone } =
            stored;
        let scalars = [direct, speakers, own_filter, bed, reverb, doppler, occlusion];
        if !direction.iter().chain(&up).chain(&tone).chain(&scalars).all(|value| value.is_finite()) {
            return Err(DAMAGED);
        }
        Ok(Self { direction, up, direct, speakers, own_filter, bed, reverb, doppler, occlusion, tone })
    }
}

impl From<LineRules> for format::Line {
    fn from(LineRules { frame, priority, interrupts_equals, is_repeat, patience_frames }: LineRules) -> Self {
        Self { frame, priority, interrupts_equals, is_repeat, patience_frames }
    }
}

impl From<format::Line> for LineRules {
    fn from(format::Line { frame, priority, interrupts_equals, is_repeat, patience_frames }: format::Line) -> Self {
        Self { frame: frame.min(MAX_FRAME), priority, interrupts_equals, is_repeat, patience_frames }
    }
}

impl From<Track> for format::Track {
    fn from(track: Track) -> Self {
        Self {
            number: track.number,
            playlist: track.playlist,
            beat_frames: track.metre.map(|metre| metre.beat_frames),
            beats_per_bar: track.metre.map_or(1, |metre| metre.beats_per_bar),
            boundary: track.boundary.into(),
            min_play_frames: track.min_play_frames,
            crossfade_frames: track.crossfade_frames,
            next_crossfade_frames: track.next_crossfade_frames,
        }
    }
}

impl TryFrom<format::Track> for Track {
    type Error = &'static str;

    fn try_from(stored: format::Track) -> Result<Self, &'static str> {
        if stored.beats_per_bar == 0 || stored.beat_frames.is_some_and(|frames| !(1.0..1e12).contains(&frames)) {
            return Err(DAMAGED);
        }
        Ok(Self {
            number: stored.number,
            playlist: stored.playlist,
            metre: stored.beat_frames.map(|beat_frames| Metre { beat_frames, beats_per_bar: stored.beats_per_bar }),
            boundary: stored.boundary.into(),
            min_play_frames: stored.min_play_frames,
            crossfade_frames: stored.crossfade_frames,
            next_crossfade_frames: stored.next_crossfade_frames.map(|frames| frames.min(MAX_FRAME)),
        })
    }
}

impl From<SwitchRules> for format::Switch {
    fn from(rules: SwitchRules) -> Self {
        Self { frame: rules.frame, urgency: rules.urgency.into(), fade_frames: rules.fade_frames }
    }
}

impl From<format::Switch> for SwitchRules {
    fn from(stored: format::Switch) -> Self {
        Self { frame: stored.frame, urgency: stored.urgency.into(), fade_frames: stored.fade_frames }
    }
}

impl From<MusicChange> for format::MusicChange {
    fn from(change: MusicChange) -> Self {
        match change {
            MusicChange::FadeOut(rules) => Self::FadeOut(rules.into()),
            MusicChange::Stop(rules) => Self::Stop(rules.into()),
            MusicChange::CancelSwitch => Self::CancelSwitch,
            MusicChange::NoNextTrack(track) => Self::NoNextTrack(track),
            MusicChange::Skip(frame) => Self::Skip(frame),
            MusicChange::SetPaused(is_paused) => Self::SetPaused(is_paused),
        }
    }
}

impl From<format::MusicChange> for MusicChange {
    fn from(stored: format::MusicChange) -> Self {
        match stored {
            format::MusicChange::FadeOut(rules) => Self::FadeOut(rules.into()),
            format::MusicChange::Stop(rules) => Self::Stop(rules.into()),
            format::MusicChange::CancelSwitch => Self::CancelSwitch,
            format::MusicChange::NoNextTrack(track) => Self::NoNextTrack(track),
            format::MusicChange::Skip(frame) => Self::Skip(frame),
            format::MusicChange::SetPaused(is_paused) => Self::SetPaused(is_paused),
        }
    }
}
