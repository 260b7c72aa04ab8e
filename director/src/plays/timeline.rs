//! Where a play's voices and markers lie on its timeline.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use tonegraph_graph::random;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_scheduler::{Length, Marker, Score, VoiceRole};

use super::{Purpose, Values};
use crate::library::{MAX_MARKERS, Pick};

/// One voice's stretch of the timeline, as positions.
#[derive(Clone, Copy)]
struct Span {
    start: f64,
    /// For a loop, that of its first pass.
    end: f64,
    pass: Option<f64>,
}

impl Span {
    /// How often a position comes round, if it lies in the loop.
    fn period_at(self, position: f64) -> Option<f64> {
        self.pass.filter(|pass| (self.end - pass..self.end).contains(&position))
    }
}

struct Spans {
    /// One for each pick.
    all: SmallVec<[Span; 2]>,
    lead_in_end: f64,
}

impl Spans {
    /// The position from which a delay counts.
    fn origin(&self, follows: Option<usize>) -> f64 {
        follows.map_or(self.lead_in_end, |leader| self.all[leader].end)
    }
}

impl Values<'_> {
    /// The positions that some frames of a voice take.
    fn positions(self, pick: &Pick, frames: usize, sample_rate: u32) -> f64 {
        if pick.is_source() {
            // A source's envelopes take their time whatever the pitch.
            return frames as f64 * f64::from(self.record.asked.pitch * self.sound_pitch());
        }
        let clip_rate = f64::from(pick.media.clip.sample_rate());
        frames as f64 * f64::from(sample_rate) / clip_rate / f64::from(self.of_voice(pick).pitch)
    }

    fn spans(self, sample_rate: u32) -> Spans {
        let mut spans = Spans { all: SmallVec::new(), lead_in_end: 0.0 };
        for pick in &self.record.picks {
            let voicing = self.record.voicing(pick);
            let positions = |frames: usize| self.positions(pick, frames, sample_rate);
            let delay = seconds_to_frames(f64::from(voicing.delay_ms) / 1000.0, sample_rate) as f64;
            let start = spans.origin(voicing.follows) + delay;
            let repeat: Option<Range<usize>> = self.record.repeat(pick);
            let end = start + positions(repeat.as_ref().map_or(pick.frames(), |repeat| repeat.end));
            spans.all.push(Span { start, end, pass: repeat.map(|repeat| positions(repeat.len())) });
            if voicing.role == VoiceRole::LeadIn {
                spans.lead_in_end = end;
            }
        }
        spans
    }

    pub fn length(self, sample_rate: u32) -> Length {
        let mut length = Length::default();
        for (pick, Span { end, pass, .. }) in self.record.picks.iter().zip(self.spans(sample_rate).all) {
            let counts = self.record.role(pick) != VoiceRole::Ending && !pick.is_endless();
            if counts && (pass.is_some(), end) >= (length.pass.is_some(), length.end) {
                length = Length { end, pass };
            }
        }
        length
    }

    /// How many frames it lasts from its start if nothing changes, or for a loop until the end of its first pass.
    pub fn duration_frames(self, sample_rate: u32, bus_speed: f32) -> u64 {
        let positions = self.length(sample_rate).end - self.record.first_position();
        // Rounding must not add a frame to a length that is whole.
        (positions / (self.rate() * f64::from(bus_speed)) - 1e-6).ceil() as u64
    }

    /// Where it starts, if it is a loop that starts anywhere.
    pub(super) fn random_start(self, sample_rate: u32) -> Option<f64> {
        let record = self.record;
        let mut inner = record.picks.iter().flat_map(Pick::steps);
        // All voices share the timeline, so an inner sound may not skip another that plays once.
        let is_asked_within = inner.any(|step| step.sound.definition.random_start) && record.only_loops();
        if !record.sound.as_ref()?.definition.random_start && !is_asked_within {
            return None;
        }
        let length = self.length(sample_rate);
        let share = f64::from(random::unit(record.seed().rotate_left(32), 0));
        Some((length.end - length.pass? * (1.0 - share)).floor())
    }

    /// Each marker with its name. Its number is its place here.
    pub fn markers(self, sample_rate: u32) -> Vec<(Arc<str>, Marker)> {
        let record = self.record;
        if !record.has_own_markers() && record.picks.iter().all(|pick| pick.media.clip.markers().is_empty()) {
            return Vec::new();
        }
        let mut markers: Vec<(Arc<str>, Marker)> = Vec::new();
        let mut add = |name: Arc<str>, position: f64, span: Span| {
            // Stems that were exported together have the same cue points.
            let is_same =
                |(other, known): &(Arc<str>, Marker)| (known.position - position).abs() < 1.0 && *other == name;
            if markers.len() < MAX_MARKERS && !markers.iter().any(is_same) {
                markers
                    .push((name, Marker { number: markers.len() as u32, position, period: span.period_at(position) }));
            }
        };

        let Length { end, pass } = self.length(sample_rate);
        let defined = record.sound.as_ref().map(|sound| &sound.definition.markers);
        for (name, seconds) in defined.into_iter().flatten() {
            add(name.as_str().into(), seconds * f64::from(sample_rate), Span { start: 0.0, end, pass });
        }
        let spans = self.spans(sample_rate);
        let heard = record.picks.iter().zip(&spans.all).filter(|(pick, _)| record.role(pick) != VoiceRole::Ending);
        for (pick, &span) in heard {
            for marker in pick.branch.iter().flat_map(|branch| &branch.markers) {
                add(marker.name.clone(), spans.origin(marker.follows) + marker.delay_s * f64::from(sample_rate), span);
            }
            let own_sound = record.sound.as_ref().map(|sound| &pick.own_sound(sound).definition);
            for (name, frame) in pick.media.clip.markers() {
                let position = span.start + self.positions(pick, *frame, sample_rate);
                if position <= span.end && !own_sound.is_some_and(|sound| sound.markers.contains_key(&**name)) {
                    add(name.clone(), position, span);
                }
            }
        }
        markers
    }

    /// Its beats and markers. Few plays have any.
    pub fn score(self, sample_rate: u32) -> Option<Score> {
        let markers = self.markers(sample_rate);
        (self.record.purpose == Purpose::Track || !markers.is_empty()).then(|| Score {
            length: self.length(sample_rate),
            metres: self.record.orders().metres.clone(),
            markers: markers.into_iter().map(|(_, marker)| marker).collect(),
        })
    }
}
