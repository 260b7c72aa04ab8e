//! Converts the small values that hold no names, between the renderer's types and the stored ones.

use crate::score::{Length, Marker, Metre, Score};
use tonegraph_graph::voice::Propagation;
use tonegraph_graph::voice::{Ambisonic, Placement, SpeedRamp, Stealing, VoiceLimit};

use super::{DAMAGED, format};
use crate::event::StopReason;
use crate::rules::{
    Boundary, LeastTime, Level, LineRules, MusicChange, SwitchRules, Track, Transition, Urgency, VoiceRole,
};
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
same_variants!(VoiceRole, Role: LeadIn, InnerLeadIn, Body, Ending);
same_variants!(Level, Level: Gain, Pitch, Pan, SoundPitch, Tempo);
same_variants!(Boundary, Boundary: Now, Beat, Bar, End, Marker);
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
        let Placement {
            direction,
            up,
            direct,
            speakers,
            own_filter,
            bed,
            reverb,
            doppler,
            occlusion,
            tone,
            propagation,
        } = placement;
        let propagation = (propagation != Propagation::NONE).then(|| propagation.into());
        Self { direction, up, direct, speakers, own_filter, bed, reverb, doppler, occlusion, tone, propagation }
    }
}

impl TryFrom<format::Placement> for Placement {
    type Error = &'static str;

    fn try_from(stored: format::Placement) -> Result<Self, &'static str> {
        let format::Placement {
            direction,
            up,
            direct,
            speakers,
            own_filter,
            bed,
            reverb,
            doppler,
            occlusion,
            tone,
            propagation,
        } = stored;
        let propagation = propagation.map_or(Ok(Propagation::NONE), TryInto::try_into)?;
        let scalars = [direct, speakers, own_filter, bed, reverb, doppler, occlusion];
        if !direction.iter().chain(&up).chain(&tone).chain(&scalars).all(|value| value.is_finite()) {
            return Err(DAMAGED);
        }
        Ok(Self { direction, up, direct, speakers, own_filter, bed, reverb, doppler, occlusion, tone, propagation })
    }
}

impl From<Propagation> for format::Propagation {
    fn from(Propagation { shelves, width, clear_reverb, own_room, echo, delay_s, room, line }: Propagation) -> Self {
        Self { shelves, width, clear_reverb, own_room, echo, delay_s, room, line }
    }
}

impl TryFrom<format::Propagation> for Propagation {
    type Error = &'static str;

    fn try_from(stored: format::Propagation) -> Result<Self, &'static str> {
        let format::Propagation { shelves, width, clear_reverb, own_room, echo, delay_s, room, line } = stored;
        if !shelves.iter().chain(&[width, clear_reverb, own_room, echo, delay_s]).all(|value| value.is_finite()) {
            return Err(DAMAGED);
        }
        Ok(Self { shelves, width, clear_reverb, own_room, echo, delay_s, room, line })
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
        let (LeastTime::OfPlaylist(min_play_frames) | LeastTime::OfTrack(min_play_frames)) = track.least_time;
        Self {
            number: track.number,
            playlist: track.playlist,
            boundary: track.boundary.into(),
            min_play_frames,
            counts_from_own_start: matches!(track.least_time, LeastTime::OfTrack(_)),
            crossfade_frames: track.crossfade_frames,
            next_crossfade_frames: track.next_crossfade_frames,
            next_pickup: track.next_pickup,
        }
    }
}

impl TryFrom<format::Track> for Track {
    type Error = &'static str;

    fn try_from(stored: format::Track) -> Result<Self, &'static str> {
        let least_time = if stored.counts_from_own_start { LeastTime::OfTrack } else { LeastTime::OfPlaylist };
        Ok(Self {
            number: stored.number,
            playlist: stored.playlist,
            boundary: stored.boundary.into(),
            least_time: least_time(stored.min_play_frames),
            crossfade_frames: stored.crossfade_frames,
            next_crossfade_frames: stored.next_crossfade_frames.map(|frames| frames.min(MAX_FRAME)),
            next_pickup: checked_position(stored.next_pickup)?,
        })
    }
}

pub(super) fn checked_position(position: f64) -> Result<f64, &'static str> {
    if (0.0..=MAX_FRAME as f64).contains(&position) { Ok(position) } else { Err(DAMAGED) }
}

fn checked_length(length: f64) -> Result<f64, &'static str> {
    if length > 0.0 { checked_position(length) } else { Err(DAMAGED) }
}

impl From<&Score> for format::Score {
    fn from(score: &Score) -> Self {
        let metre = |&Metre { bar, position, beat_frames, beats_per_bar }| format::Metre {
            bar,
            position,
            beat_frames,
            beats_per_bar,
        };
        let marker = |marker: &Marker| format::Marker { position: marker.position, period: marker.period };
        Self {
            end: score.length.end,
            pass: score.length.pass,
            metres: score.metres.iter().map(metre).collect(),
            markers: score.markers.iter().map(marker).collect(),
        }
    }
}

impl TryFrom<format::Score> for Score {
    type Error = &'static str;

    fn try_from(stored: format::Score) -> Result<Self, &'static str> {
        let length = Length { end: checked_position(stored.end)?, pass: stored.pass.map(checked_length).transpose()? };
        let mut score = Self { length, ..Self::default() };
        for format::Metre { bar, position, beat_frames, beats_per_bar } in stored.metres {
            if beats_per_bar == 0 || !(1.0..1e12).contains(&beat_frames) {
                return Err(DAMAGED);
            }
            score.metres.push(Metre { bar, position: checked_position(position)?, beat_frames, beats_per_bar });
        }
        for (number, format::Marker { position, period }) in (0..).zip(stored.markers) {
            let period = period.map(checked_length).transpose()?;
            score.markers.push(Marker { number, position: checked_position(position)?, period });
        }
        Ok(score)
    }
}

impl From<SpeedRamp> for format::Speed {
    fn from(SpeedRamp { from, to, start_frame, blocks }: SpeedRamp) -> Self {
        Self { from, to, start_frame, blocks }
    }
}

impl TryFrom<format::Speed> for SpeedRamp {
    type Error = &'static str;

    fn try_from(format::Speed { from, to, start_frame, blocks }: format::Speed) -> Result<Self, &'static str> {
        // A ramp can start from a value that rounding has left just outside the range.
        let is_speed = |speed: f32| (0.5 * Self::SPEEDS.start()..=2.0 * Self::SPEEDS.end()).contains(&speed);
        let is_sound = is_speed(from) && is_speed(to) && start_frame <= MAX_FRAME;
        if is_sound { Ok(Self { from, to, start_frame, blocks }) } else { Err(DAMAGED) }
    }
}

impl From<Transition> for format::Transition {
    fn from(Transition { from, boundary, fade_out_frames, fade_in_frames, keeps_position }: Transition) -> Self {
        Self {
            from_playlist: from,
            boundary: boundary.map(Into::into),
            fade_out_frames,
            fade_in_frames,
            keeps_position,
        }
    }
}

impl From<format::Transition> for Transition {
    fn from(stored: format::Transition) -> Self {
        let format::Transition { from_playlist, boundary, fade_out_frames, fade_in_frames, keeps_position } = stored;
        Self {
            from: from_playlist,
            boundary: boundary.map(Into::into),
            fade_out_frames,
            fade_in_frames,
            keeps_position,
        }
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
            MusicChange::AddTransition(rule) => Self::AddTransition(rule.into()),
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
            format::MusicChange::AddTransition(rule) => Self::AddTransition(rule.into()),
            format::MusicChange::NoNextTrack(track) => Self::NoNextTrack(track),
            format::MusicChange::Skip(frame) => Self::Skip(frame),
            format::MusicChange::SetPaused(is_paused) => Self::SetPaused(is_paused),
        }
    }
}
