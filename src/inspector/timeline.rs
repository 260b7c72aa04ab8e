//! Events, meters and the CPU's load over time.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tonegraph_director::{Moment, PlayNote};
use tonegraph_graph::units::amplitude_to_db;

use crate::capture::Annotation;

use crate::{Decibels, Error, Name, Replay};

pub(super) const SAMPLE_PERIOD_S: f64 = 0.1;
const LIVE_S: f64 = 300.0;
const MOST_LIVE_ENTRIES: usize = 20_000;
const MOST_CAPTURED_ENTRIES: usize = 200_000;
/// Changes of one gain that come this close together are one move of a fader.
const MOVE_GAP_S: f64 = 1.0;
const MOVES_SEARCHED: usize = 64;

#[derive(Clone, Serialize)]
pub(super) struct Entry {
    /// It counts from 1.
    id: u64,
    time_s: f64,
    /// The id of the first step of a fader's move, whose place it has taken. Otherwise its own.
    began_as: u64,
    #[serde(flatten)]
    event: Value,
}

pub(super) struct Levels {
    pub time_s: f64,
    /// A capture has none.
    pub cpu: Option<f32>,
    /// Those of the buses that sound.
    pub peaks: Vec<(Name, f32)>,
}

/// What was known of a play as it began, and as it ended.
#[derive(Default)]
struct Story {
    start: Option<String>,
    end: Option<String>,
}

pub(super) struct Timeline {
    entries: VecDeque<Entry>,
    count: u64,
    levels: VecDeque<Levels>,
    stories: HashMap<u64, Story>,
    kept_s: f64,
    most_entries: usize,
}

/// What the page has so far, and whose meter it shows.
#[derive(Deserialize)]
pub(super) struct Known {
    last_id: u64,
    last_sample_s: f64,
    bus: Name,
}

#[derive(Serialize)]
pub(super) struct Update {
    /// The page drops those before it too.
    first_id: u64,
    start_s: f64,
    entries: Vec<Entry>,
    samples: Vec<Sample>,
}

#[derive(Serialize)]
struct Sample {
    time_s: f64,
    cpu: Option<f32>,
    peak_db: Decibels,
}

impl Timeline {
    pub fn live() -> Self {
        Self::new(LIVE_S, MOST_LIVE_ENTRIES)
    }

    fn new(kept_s: f64, most_entries: usize) -> Self {
        Self {
            entries: VecDeque::new(),
            count: 0,
            levels: VecDeque::new(),
            stories: HashMap::new(),
            kept_s,
            most_entries,
        }
    }

    /// Its one meter is the output's, which goes by the name of `master`.
    pub fn of_capture(replay: Replay) -> Result<Self, Error> {
        let rate = f64::from(replay.settings().sample_rate);
        let window = (SAMPLE_PERIOD_S * rate) as usize * replay.settings().output.layout().channels();
        let mut timeline = Self::new(f64::INFINITY, MOST_CAPTURED_ENTRIES);
        let mut peaks: Vec<f32> = Vec::new();
        let mut count = 0;
        let meter = |samples: &[f32]| {
            for sample in samples {
                peaks.resize(count / window + 1, 0.0);
                peaks[count / window] = peaks[count / window].max(sample.abs());
                count += 1;
            }
            Ok(())
        };
        replay.run_annotated(meter, |annotation| match annotation {
            Annotation::Event(json) => {
                if let Ok(event @ Value::Object(_)) = serde_json::from_str(&json) {
                    timeline.add(event["frame"].as_f64().unwrap_or_default() / rate, event);
                }
            }
            Annotation::Note(note) => timeline.add_note(note),
        })?;
        for (number, peak) in (1..).zip(peaks) {
            let time_s = f64::from(number) * SAMPLE_PERIOD_S;
            timeline.add_levels(Levels { time_s, cpu: None, peaks: vec![("master".into(), peak)] });
        }
        Ok(timeline)
    }

    pub fn end_s(&self) -> f64 {
        self.levels.back().map_or(0.0, |levels| levels.time_s)
    }

    pub fn add(&mut self, time_s: f64, mut event: Value) {
        self.note_end(&event);
        let earlier = self.take_earlier_step(time_s, &event);
        if let Some(earlier) = &earlier {
            event["old_db"] = earlier.event["old_db"].clone();
        }
        self.count += 1;
        let began_as = earlier.map_or(self.count, |entry| entry.began_as);
        self.entries.push_back(Entry { id: self.count, time_s, began_as, event });
        if self.entries.len() > self.most_entries {
            self.drop_oldest_entry();
        }
    }

    pub fn add_note(&mut self, PlayNote { play, moment, text }: PlayNote) {
        let story = self.stories.entry(play).or_default();
        match moment {
            Moment::Start => story.start = Some(text),
            Moment::End => story.end = Some(text),
        }
    }

    /// A play that has no note still has the reason for its end.
    fn note_end(&mut self, event: &Value) {
        let Some(play) = event["voice"].as_u64() else { return };
        let [kind, sound, reason] = ["event", "sound", "reason"].map(|key| event[key].as_str().unwrap_or_default());
        if ["stopped", "refused"].contains(&kind) {
            let story = self.stories.entry(play).or_default();
            story.end.get_or_insert_with(|| {
                format!("#{play} {sound}: {kind}, with the reason `{reason}`; no more was kept of it\n")
            });
        }
    }

    fn take_earlier_step(&mut self, time_s: f64, event: &Value) -> Option<Entry> {
        event.get("new_db")?;
        let is_same_gain = |entry: &Entry| ["event", "bus", "layer"].iter().all(|key| entry.event[key] == event[key]);
        let mut recent = self.entries.iter().enumerate().rev().take(MOVES_SEARCHED);
        let (place, _) = recent.find(|(_, entry)| time_s - entry.time_s < MOVE_GAP_S && is_same_gain(entry))?;
        self.entries.remove(place)
    }

    fn drop_oldest_entry(&mut self) {
        if let Some(Entry { event, .. }) = self.entries.pop_front()
            && let Some(play) = event["voice"].as_u64().filter(|_| event.get("reason").is_some())
        {
            self.stories.remove(&play);
        }
    }

    pub fn add_levels(&mut self, levels: Levels) {
        let start_s = levels.time_s - self.kept_s;
        self.levels.push_back(levels);
        while self.levels.front().is_some_and(|levels| levels.time_s < start_s) {
            self.levels.pop_front();
        }
        while self.entries.front().is_some_and(|entry| entry.time_s < start_s) {
            self.drop_oldest_entry();
        }
    }

    pub fn update(&self, known: &Known) -> Update {
        let sample = |levels: &Levels| {
            let peak = levels.peaks.iter().find(|(bus, _)| *bus == known.bus).map_or(0.0, |&(_, peak)| peak);
            Sample { time_s: levels.time_s, cpu: levels.cpu, peak_db: amplitude_to_db(peak).into() }
        };
        let first_entry = self.entries.partition_point(|entry| entry.id <= known.last_id);
        // A time may have been rounded on its way there and back.
        let first_sample = self.levels.partition_point(|levels| levels.time_s < known.last_sample_s + 1e-6);
        Update {
            first_id: self.entries.front().map_or(self.count + 1, |entry| entry.id),
            start_s: (self.end_s() - self.kept_s).max(0.0),
            entries: self.entries.range(first_entry..).cloned().collect(),
            samples: self.levels.range(first_sample..).map(sample).collect(),
        }
    }

    /// A play that has ended, as it was.
    pub fn explain(&self, play: u64) -> String {
        match self.stories.get(&play) {
            Some(Story { start: Some(start), end }) => {
                format!("{}As it began:\n{start}", end.as_deref().unwrap_or_default())
            }
            Some(Story { start: None, end: Some(end) }) => end.clone(),
            _ => format!("Nothing more is known of #{play}."),
        }
    }
}
