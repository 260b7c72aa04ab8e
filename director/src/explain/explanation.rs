//! Why a play is as loud as it is, or is not heard at all.

use std::fmt;

use serde::Serialize;
use tonegraph_graph::Decibels;
use tonegraph_graph::units::amplitude_to_db;
use tonegraph_mixer_model::{Layer, Name};
use tonegraph_scheduler::{RefuseReason, StopReason, VoiceRole};

use super::Explainer;
use crate::events::EventKind;
use crate::ids::{PlayKey, VoiceId};
use crate::library::Sound;
use crate::plays::{PlayState, Values};
use crate::world::Attenuation;

/// All that stands between a play and the listener. It prints as a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The play.
    pub voice: VoiceId,
    /// Its sound.
    pub sound: String,
    /// What it is doing.
    pub state: PlayState,
    /// Why it stopped, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<StopReason>,
    /// Why it was refused, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refuse_reason: Option<RefuseReason>,
    /// What it is doing, or what dropped it, in words.
    pub verdict: String,
    /// While it lasts, each gain on its loudest layer, from its clip to `master`. Fades are at their goals.
    pub steps: Vec<GainStep>,
}

/// One gain of an [`Explanation`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GainStep {
    /// What it is, and who is behind it.
    pub cause: String,
    /// The gain from the clip up to here.
    pub total_db: Decibels,
    /// What it adds. Where it overrides a silent layer, that is `None`.
    pub gain_db: Option<Decibels>,
}

impl Explanation {
    fn new(voice: VoiceId, sound: &str, state: PlayState) -> Self {
        Self {
            voice,
            sound: sound.into(),
            state,
            stop_reason: None,
            refuse_reason: None,
            verdict: String::new(),
            steps: Vec::new(),
        }
    }

    /// The gain of the whole chain.
    pub fn total_db(&self) -> f32 {
        self.steps.last().map_or(f32::NEG_INFINITY, |step| step.total_db.0)
    }

    fn add(&mut self, cause: impl Into<String>, gain_db: f32) {
        let total_db = Decibels(self.steps.last().map_or(0.0, |step| step.total_db.0) + gain_db);
        self.steps.push(GainStep { cause: cause.into(), total_db, gain_db: Some(Decibels(gain_db + 0.0)) });
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{:?} {}: {}", self.voice, self.sound, self.verdict)?;
        for GainStep { cause, gain_db, .. } in &self.steps {
            writeln!(formatter, "{:>8} dB  {cause}", gain_db.map_or("back".into(), |gain| format!("{:+.1}", gain.0)))?;
        }
        self.steps.last().map_or(Ok(()), |last| writeln!(formatter, "{:>+8.1} dB  in all", last.total_db.0))
    }
}

impl Explainer<'_> {
    /// The latest play, under way or lately ended, for which `is_wanted` holds, given its number and its sound.
    pub fn latest_play(self, is_wanted: impl Fn(u64, &str) -> bool) -> Option<VoiceId> {
        let ended = self.events.endings.iter().filter_map(|event| match &event.kind {
            EventKind::Refused { voice, sound, .. } | EventKind::Stopped { voice, sound, .. } => Some((*voice, sound)),
            _ => None,
        });
        let playing = self.plays.iter().filter(|(_, record)| !record.is_cued() && record.orders().owner.is_none());
        let playing = playing.map(|(key, record)| (self.plays.id(key), &record.label));
        playing.chain(ended).filter(|(voice, sound)| is_wanted(voice.number, sound)).map(|(voice, _)| voice).max()
    }

    /// Gives `None` for a play that ended too long ago, or is another engine's.
    pub fn explain(self, voice: VoiceId) -> Option<Explanation> {
        self.explain_on(self.controller.now(), voice)
    }

    /// The same with the mixer of a recent frame.
    pub(super) fn explain_on(self, frame: u64, voice: VoiceId) -> Option<Explanation> {
        let Some(key) = self.plays.find(voice).ok()? else {
            return self.events.endings.iter().find_map(|event| self.explain_ending(voice, &event.kind));
        };
        let record = &self.plays[key];
        let state = PlayState::of(record, self.mixing);
        let mut explanation = Explanation::new(voice, &record.label, state);
        let own_bus = add_own_gains(Values { record, library: self.library, world: self.world }, &mut explanation);
        let out_of_reach = self.add_world_gains(key, &mut explanation);
        let surroundings = &self.world.surroundings;
        let heard_by = self.world.placed.awake(key).and_then(|awake| awake.attenuation.listener);
        let listeners = &self.world.view.listeners.all;
        let listener = heard_by.and_then(|index| listeners.get(index)).unwrap_or(&listeners[0]);
        let tone = listener.tone.goal(record.class);
        if tone.poles != [0.0; 3] || tone.gain != 1.0 {
            let cause = format!(
                "the tone of zone `{}`, which filters too",
                surroundings.zones.at(listener.vantage(), &surroundings.geometry.zones).zone.name
            );
            explanation.add(cause, amplitude_to_db(tone.gain));
        }
        if let Some(bus) = own_bus.filter(|bus| self.mixing.mixer().has_bus(bus)).or_else(|| self.bus_of(record)) {
            self.add_bus_gains(&bus, frame, &mut explanation);
        }

        let window = self.mixing.state().lowered.window().and_then(|node| self.controller.reading(node).ok());
        if let Some(window) = window.filter(|window| window.is_active) {
            explanation.add("the HDR window, which a sound above full scale has moved", window.value);
        }
        let silencer = explanation.steps.iter().rev().take_while(|step| step.total_db == Decibels::SILENCE).last();
        explanation.verdict = match (out_of_reach, silencer) {
            (Some(cause), _) => format!("{}, since {cause}", state.name()),
            (_, Some(step)) => format!("{}, and silenced by {}", state.name(), step.cause),
            _ if state == PlayState::Virtual => format!(
                "virtual, since more important sounds fill its bus's budget or the engine's {} voices",
                self.mixing.max_voices
            ),
            _ => state.name().into(),
        };
        let speed = self.mixing.speed_of_input(record.input_name());
        if speed != 1.0 {
            explanation.verdict += &format!("; its bus's speed is {speed}");
        }
        if let Some(calls) = self.plays.scatterings.describe(key, self.controller) {
            explanation.verdict += &format!("; {calls}");
        }
        Some(explanation)
    }

    /// Returns why it is out of reach, if it is.
    fn add_world_gains(self, key: PlayKey, explanation: &mut Explanation) -> Option<String> {
        let play = self.world.placed.all.get(key)?;
        let emitter = self.world.emitters.get(play.emitter);
        let now = self.world.view.conditions();
        let attenuation = Attenuation::new(&play.keys, emitter, now.listeners, now.config);
        if attenuation.listener.is_none() {
            let cause = format!("no listener is on privacy channel {}", emitter.map_or(0, |emitter| emitter.privacy));
            explanation.add(cause.clone(), f32::NEG_INFINITY);
            return Some(cause);
        }
        let distance_m = attenuation.distance_m;
        let blend = play.awake.as_ref().map_or(1.0, |awake| awake.blend);
        let by_distance = Attenuation { cone: 1.0, ..attenuation }.audibility(blend);
        let by_cone = if by_distance > 0.0 { attenuation.audibility(blend) / by_distance } else { 1.0 };
        let carry = play.awake.as_ref().and_then(|awake| awake.carry(&play.keys, u64::MAX, &now));
        let occlusion =
            play.awake.as_ref().map_or(0.0, |awake| awake.occlusion_in_effect(&play.keys, carry.as_ref(), &now));
        explanation.add(format!("distance, {distance_m:.1} m"), amplitude_to_db(by_distance));
        explanation.add("cone", amplitude_to_db(by_cone));
        explanation.add(format!("occlusion, {:.0}%", 100.0 * occlusion), occlusion * now.config.occlusion_db);
        let travel = play.awake.as_ref().and_then(|awake| awake.travel.as_ref());
        if let Some((travel, carry)) = travel.zip(carry).filter(|(_, carry)| by_distance > 0.0 && carry.is_hidden()) {
            let [low_db, middle_db, high_db] = carry.gains.0.map(amplitude_to_db);
            let ways = travel.describe(&play.keys, now.config).join("; ");
            explanation.add(
                format!("the walls, with {low_db:.1} dB at 250 Hz and {high_db:.1} dB at 4 kHz: {ways}"),
                middle_db,
            );
        }
        (by_distance == 0.0)
            .then(|| format!("it is {distance_m:.1} m away, and its `max_distance_m` is {}", play.keys.max_m))
    }

    fn add_bus_gains(self, bus: &Name, frame: u64, explanation: &mut Explanation) {
        let state = self.mixing.state_on(frame);
        for bus in state.mixer.lineage(bus).map(|bus| bus.name()) {
            let ahead_db = explanation.steps.last().map_or(0.0, |step| step.total_db.0);
            let mut last_db = 0.0;
            for layer in state.mixer.layers(bus, &state.preferences, self.ducking_db(bus)).unwrap_or_default() {
                let mut sources: Vec<_> =
                    layer.entries.into_iter().map(|entry| entry.source).filter(|source| source != "ducking").collect();
                if layer.layer == Layer::Duck {
                    let rules = state
                        .mixer
                        .ducks()
                        .into_iter()
                        .filter(|duck| duck.buses().1 == bus && self.events.is_ducking(duck.name()));
                    sources.extend(rules.map(|duck| format!("rule `{}`, for `{}`", duck.name(), duck.buses().0)));
                }
                let separator = if sources.is_empty() { "" } else { ": " };
                let cause = format!("bus `{bus}`, {} layer{separator}{}", layer.layer.name(), sources.join(", "));
                let change_db = if layer.gain_db.0 == last_db { 0.0 } else { layer.gain_db.0 - last_db };
                let gain_db = (change_db < f32::INFINITY).then_some(Decibels(change_db));
                explanation.steps.push(GainStep { cause, total_db: Decibels(ahead_db + layer.gain_db.0), gain_db });
                last_db = layer.gain_db.0;
            }
        }
    }

    pub(super) fn explain_ending(self, wanted: VoiceId, event: &EventKind) -> Option<Explanation> {
        let (EventKind::Refused { voice, sound, .. } | EventKind::Stopped { voice, sound, .. }) = event else {
            return None;
        };
        if *voice != wanted {
            return None;
        }
        let known = self.library.sounds.find(&Name::from(&**sound), self.mixing.level()).ok();
        let causes = Causes { sound: known.map(|sound| &sound.definition), max_voices: self.mixing.max_voices };
        let mut explanation = Explanation::new(wanted, sound, PlayState::Stopped);
        if let EventKind::Refused { reason, .. } = *event {
            explanation.refuse_reason = Some(reason);
            explanation.verdict = format!("refused, since {}", causes.of_refusal(reason));
        } else if let EventKind::Stopped { reason, .. } = *event {
            explanation.stop_reason = Some(reason);
            explanation.verdict = format!("stopped, since {}", causes.of_stop(reason));
            if let Some((_, cause)) = self.events.silenced.iter().find(|(voice, _)| *voice == wanted) {
                explanation.verdict = format!("it was silenced by {cause}; it has {}", explanation.verdict);
            }
        }
        Some(explanation)
    }
}

/// Adds the gains of a play's loudest voice, and returns any bus that this has to itself.
fn add_own_gains(values: Values<'_>, explanation: &mut Explanation) -> Option<Name> {
    let record = values.record;
    let total_db = |pick| values.of_voice(pick).gain_db;
    let heard = record.picks.iter().filter(|pick| record.role(pick) != VoiceRole::Ending);
    let sound_db = record.sound.as_ref().and_then(|sound| sound.definition.gain_db).unwrap_or_default().0;
    let Some(loudest) = heard.max_by(|a, b| total_db(a).total_cmp(&total_db(b))) else {
        let is_scattered = record.sound.as_ref().is_some_and(|sound| sound.definition.scatter.is_some());
        let cause = if is_scattered { "the sound, ahead of each call's own variant and distance" } else { "the sound" };
        explanation.add(cause, sound_db);
        explanation.add("the play", record.asked.gain_db);
        return None;
    };
    let own_db = values.own_db(loudest);
    let or_zero = |db: f32| if db.is_nan() { 0.0 } else { db };
    let within: String =
        loudest.steps().iter().rev().map(|step| format!(" in `{}`", step.sound.definition.name)).collect();
    let clip = loudest.name(record.sound.as_deref());
    explanation.add(format!("variant `{clip}`{within}, with its layer and chance"), or_zero(own_db - sound_db));
    explanation.add("the sound", sound_db);
    explanation.add("the play", record.asked.gain_db);
    explanation.add("game parameters", or_zero(total_db(loudest) - own_db));
    record.own_bus(loudest).cloned()
}

/// Puts into words why a play of a sound ended.
struct Causes<'a> {
    sound: Option<&'a Sound>,
    max_voices: usize,
}

impl Causes<'_> {
    fn limits(&self) -> String {
        let number = |value: Option<usize>| value.map_or("not set".into(), |value| value.to_string());
        format!(
            "its sound or emitter is at its limit (`max_instances` is {}, `max_per_emitter` is {})",
            number(self.sound.and_then(|sound| sound.max_instances)),
            number(self.sound.and_then(|sound| sound.max_per_emitter))
        )
    }

    fn full_pool(&self) -> String {
        format!("more important sounds fill all {} voices", self.max_voices)
    }

    fn of_refusal(&self, reason: RefuseReason) -> String {
        match reason {
            RefuseReason::NoVoice => self.full_pool(),
            RefuseReason::Budget => "its bus has as many voices as its budget allows".into(),
            RefuseReason::Concurrency => self.limits(),
            RefuseReason::Cooldown => {
                format!("it came within its `cooldown_ms` of {}", self.sound.map_or(0.0, |sound| sound.cooldown_ms))
            }
            RefuseReason::Inaudible => "it would have started out of earshot".into(),
            RefuseReason::Private => "no listener is on its privacy channel".into(),
            RefuseReason::UnknownSound => "there is no such sound".into(),
            RefuseReason::MissingClip => "it has no clip for this context that can be read".into(),
            RefuseReason::NotLoaded => "its clip's group is not loaded".into(),
            RefuseReason::Expired => "it waited too long to be said".into(),
            RefuseReason::Cancelled => "it was stopped while it waited".into(),
            RefuseReason::Chance => "the `chance` of each of its layers left that out".into(),
            RefuseReason::Backlog => "too many commands were waiting for the renderer".into(),
            _ => "it names something that doesn't exist, or a value out of range".into(),
        }
    }

    fn of_stop(&self, reason: StopReason) -> String {
        match reason {
            StopReason::Finished if self.sound.is_some_and(Sound::has_graphs) => "its sound came to an end".into(),
            StopReason::Finished => "its clip ended".into(),
            StopReason::Reclaimed => self.full_pool(),
            StopReason::Budget => "its bus or the engine went over its budget of voices".into(),
            StopReason::Concurrency => self.limits(),
            StopReason::LevelChange => "its level was left".into(),
            StopReason::Interrupted => "a more important line cut in".into(),
            StopReason::InputRemoved => "the node that it played into was removed".into(),
            StopReason::ClipFailed => "the rest of its stream could not be read".into(),
            StopReason::Faded => "the music or a zone faded it out".into(),
            _ => "the program ended it".into(),
        }
    }
}
