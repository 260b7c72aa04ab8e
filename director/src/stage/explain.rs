//! Why a play is as loud as it is, or is not heard at all.

use std::fmt;

use serde::Serialize;
use tonegraph_graph::Decibels;
use tonegraph_graph::units::amplitude_to_db;
use tonegraph_mixer_model::{Layer, Name};
use tonegraph_scheduler::{RefuseReason, StopReason};

use super::Stage;
use super::instance::{Instance, Spot};
use crate::world::Reach;
use crate::{EventKind, VoiceId};

/// All that stands between a play and the listener. It prints as a table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The play.
    pub voice: VoiceId,
    /// Its sound.
    pub sound: String,
    /// What it is doing, or what dropped it.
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

impl Stage {
    /// The latest play, under way or lately ended, for which `is_wanted` holds, given its number and its sound.
    pub fn latest_play(&self, is_wanted: impl Fn(u64, &str) -> bool) -> Option<VoiceId> {
        let ended = self.journal.endings.iter().filter_map(|event| match &event.kind {
            EventKind::Refused { voice, sound, .. } | EventKind::Stopped { voice, sound, .. } => Some((*voice, sound)),
            _ => None,
        });
        let playing =
            self.instances.iter().map(|(key, instance)| (VoiceId { number: instance.number, key }, &instance.label));
        playing.chain(ended).filter(|(voice, sound)| is_wanted(voice.number, sound)).map(|(voice, _)| voice).max()
    }

    /// Gives `None` for a play that ended too long ago.
    pub fn explain(&mut self, voice: VoiceId) -> Option<Explanation> {
        self.catch_up();
        if !self.is_playing(voice) {
            return self.journal.endings.iter().find_map(|event| self.explain_ending(voice, &event.kind));
        }
        let instance = &self.instances[voice.key];
        let mut explanation =
            Explanation { voice, sound: instance.label.to_string(), verdict: String::new(), steps: Vec::new() };
        self.add_own_gains(instance, &mut explanation);
        let out_of_reach =
            instance.spot.as_ref().and_then(|spot| self.add_world_gains(instance, spot, &mut explanation));
        let tone = self.world.tones.goal(instance.class);
        if tone.poles != [0.0; 3] || tone.gain != 1.0 {
            explanation.add(
                format!("the tone of zone `{}`, which filters too", self.world.zones.current.zone.name),
                amplitude_to_db(tone.gain),
            );
        }
        let (bus, state) = (self.bus_of(instance), self.state_of(instance));
        bus.iter().for_each(|bus| self.add_bus_gains(bus, &mut explanation));
        let silencer = explanation.steps.iter().rev().take_while(|step| step.total_db == Decibels::SILENCE).last();
        explanation.verdict = match (out_of_reach, silencer, state) {
            (Some(cause), ..) => format!("{state}, since {cause}"),
            (_, Some(step), _) => format!("{state}, and silenced by {}", step.cause),
            (.., "virtual") => format!(
                "virtual, since more important sounds fill its bus's budget or the engine's {} voices",
                self.world.max_voices
            ),
            _ => state.into(),
        };
        Some(explanation)
    }

    pub(super) fn state_of(&self, instance: &Instance) -> &'static str {
        match instance {
            _ if instance.is_paused || self.bus_of(instance).is_some_and(|bus| self.desk.mixer.is_paused(&bus)) => {
                "paused"
            }
            Instance { has_started: false, .. } => "waiting",
            Instance { is_virtual: true, .. } => "virtual",
            Instance { reason: Some(_), .. } => "stopping",
            _ => "playing",
        }
    }

    fn add_own_gains(&self, instance: &Instance, explanation: &mut Explanation) {
        let total = |part: &super::instance::PartVoice| {
            (
                part.own.gain_db,
                part.own
                    .total(instance.asked, instance.curves(part), |name| self.value_of(name, instance.emitter))
                    .gain_db,
            )
        };
        let Some((own_db, total_db)) = instance.voices.iter().map(total).max_by(|a, b| a.1.total_cmp(&b.1)) else {
            return;
        };
        let sound_db = instance.sound.as_ref().and_then(|sound| sound.definition.gain_db).unwrap_or_default().0;
        let or_zero = |db: f32| if db.is_nan() { 0.0 } else { db };
        explanation.add(format!("variant `{}`, with its layer and chance", instance.clip), or_zero(own_db - sound_db));
        explanation.add("the sound", sound_db);
        explanation.add("the play", instance.asked.gain_db);
        explanation.add("game parameters", or_zero(total_db - (own_db + instance.asked.gain_db)));
    }

    /// Returns why it is out of reach, if it is.
    fn add_world_gains(&self, instance: &Instance, spot: &Spot, explanation: &mut Explanation) -> Option<String> {
        let body = instance.emitter.map(|emitter| &self.emitters[emitter]);
        let reach = Reach::new(&spot.shape, body, &self.world.listeners.heads, &self.world.config);
        if reach.listener.is_none() {
            let cause = format!("no listener is on privacy channel {}", body.map_or(0, |body| body.privacy));
            explanation.add(cause.clone(), f32::NEG_INFINITY);
            return Some(cause);
        }
        let (blend, now) = (
            spot.heard.as_ref().map_or(1.0, |heard| heard.blend),
            self.world.conditions(&self.desk, 0, self.sample_rate()),
        );
        let distance = Reach { cone: 1.0, ..reach }.audibility(blend);
        explanation.add(format!("distance, {:.1} m", reach.distance_m), amplitude_to_db(distance));
        explanation.add("cone", if distance > 0.0 { amplitude_to_db(reach.audibility(blend) / distance) } else { 0.0 });
        let occlusion = spot.heard.as_ref().map_or(0.0, |heard| heard.occlusion_in_effect(&spot.shape, &now));
        explanation.add(format!("occlusion, {:.0}%", 100.0 * occlusion), occlusion * now.config.occlusion_db);
        (distance == 0.0)
            .then(|| format!("it is {:.1} m away, and its `max_distance_m` is {}", reach.distance_m, spot.shape.max_m))
    }

    fn add_bus_gains(&mut self, bus: &Name, explanation: &mut Explanation) {
        let Self { desk, controller, journal, .. } = self;
        for bus in desk.mixer.lineage(bus).map(|bus| bus.name()) {
            let ducking_db =
                desk.lowered.ducker_of(bus).and_then(|node| controller.reading(node).ok()).unwrap_or_default().value;
            let (ahead_db, mut last_db) = (explanation.steps.last().map_or(0.0, |step| step.total_db.0), 0.0);
            for layer in desk.mixer.layers(bus, &desk.preferences, ducking_db).unwrap_or_default() {
                let rules = desk
                    .mixer
                    .ducks()
                    .into_iter()
                    .filter(|duck| duck.buses().1 == bus && journal.active_rules.contains(duck.name()));
                let rules = rules
                    .filter(|_| layer.layer == Layer::Duck)
                    .map(|duck| format!("rule `{}`, for `{}`", duck.name(), duck.buses().0));
                let sources: Vec<_> = layer
                    .entries
                    .into_iter()
                    .map(|entry| entry.source)
                    .filter(|source| source != "ducking")
                    .chain(rules)
                    .collect();
                let change_db = if layer.gain_db.0 == last_db { 0.0 } else { layer.gain_db.0 - last_db };
                let cause = format!(
                    "bus `{bus}`, {} layer{}{}",
                    layer.layer.name(),
                    if sources.is_empty() { "" } else { ": " },
                    sources.join(", ")
                );
                let gain_db = (change_db < f32::INFINITY).then_some(Decibels(change_db));
                explanation.steps.push(GainStep { cause, total_db: Decibels(ahead_db + layer.gain_db.0), gain_db });
                last_db = layer.gain_db.0;
            }
        }
    }

    fn explain_ending(&self, wanted: VoiceId, event: &EventKind) -> Option<Explanation> {
        let (EventKind::Refused { voice, sound, .. } | EventKind::Stopped { voice, sound, .. }) = event else {
            return None;
        };
        let definition = (*voice == wanted)
            .then(|| self.sounds.find(&Name::from(&**sound), self.level()).ok())?
            .map(|(_, sound)| &sound.definition);
        let number = |value: Option<usize>| value.map_or("not set".into(), |value| value.to_string());
        let limits = format!(
            "its sound or emitter is at its limit (`max_instances` is {}, `max_per_emitter` is {})",
            number(definition.and_then(|sound| sound.max_instances)),
            number(definition.and_then(|sound| sound.max_per_emitter))
        );
        let full = format!("more important sounds fill all {} voices", self.world.max_voices);
        let verdict = match *event {
            EventKind::Refused { reason, .. } => format!(
                "refused, since {}",
                match reason {
                    RefuseReason::NoVoice => full,
                    RefuseReason::Budget => "its bus has as many voices as its budget allows".into(),
                    RefuseReason::Concurrency => limits,
                    RefuseReason::Cooldown => format!(
                        "it came within its `cooldown_ms` of {}",
                        definition.map_or(0.0, |sound| sound.cooldown_ms)
                    ),
                    RefuseReason::Inaudible => "it would have started out of earshot".into(),
                    RefuseReason::Private => "no listener is on its privacy channel".into(),
                    RefuseReason::UnknownSound => "there is no such sound".into(),
                    RefuseReason::MissingClip => "it has no clip for this context that can be read".into(),
                    RefuseReason::NotLoaded => "its clip's group is not loaded".into(),
                    RefuseReason::Expired => "it waited too long to be said".into(),
                    RefuseReason::Cancelled => "it was stopped while it waited".into(),
                    _ => "it names something that doesn't exist, or a value out of range".into(),
                }
            ),
            EventKind::Stopped { reason, .. } => format!(
                "stopped, since {}",
                match reason {
                    StopReason::Finished => "its clip ended".into(),
                    StopReason::Reclaimed => full,
                    StopReason::Budget => "its bus or the engine went over its budget of voices".into(),
                    StopReason::Concurrency => limits,
                    StopReason::LevelChange => "its level was left".into(),
                    StopReason::Interrupted => "a more important line cut in".into(),
                    StopReason::InputRemoved => "the node that it played into was removed".into(),
                    StopReason::ClipFailed => "the rest of its stream could not be read".into(),
                    StopReason::Faded => "the music or a zone faded it out".into(),
                    _ => "the program ended it".into(),
                }
            ),
            _ => return None,
        };
        Some(Explanation { voice: wanted, sound: sound.to_string(), verdict, steps: Vec::new() })
    }
}
