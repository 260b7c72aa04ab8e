//! A play as a saved game holds it.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tonegraph_graph::Decibels;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{Controller, PlayId};

use super::{Context, Draw, Orders, Play, PlayOrigin, Values, status};
use crate::error::SoundError;
use crate::ids::{EmitterKey, PlayKey};

/// Where a play is on its timeline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Place {
    pub seconds: f64,
    /// The play whose mark is to say it exactly, for a checkpoint that was sent ahead.
    #[serde(skip)]
    marked: Option<PlayId>,
}

impl Place {
    /// Where it is at the controller's time, as far as that is known.
    pub fn of(key: PlayKey, context: &Context<'_>) -> Self {
        let values = Values::of(key, context);
        let controller = &*context.controller;
        let by_clock = status::position_by_clock(key, values, context.plays, controller.time());
        let position = by_clock.unwrap_or_else(|| status::position(key, values, context.plays, controller));
        let marked = values.record.sent.filter(|_| by_clock.is_none() && controller.held_frame().is_some());
        Self { seconds: position / f64::from(context.sample_rate()), marked }
    }

    pub fn go_by_mark_of(&mut self, play: Option<PlayId>) {
        self.marked = play;
    }

    /// Takes its play's mark. Returns whether that play had yet to end then.
    pub fn settle(&mut self, controller: &Controller) -> bool {
        let Some(play) = self.marked.take() else { return true };
        let sample_rate = f64::from(controller.settings().sample_rate);
        controller.mark_of(play).map(|mark| self.seconds = mark.position / sample_rate).is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedPlay {
    /// That of its handle.
    pub number: u64,
    pub sound: Name,
    label: String,
    pub position_s: Place,
    draw: Draw,
    gain_db: Decibels,
    pitch: f32,
    pan: f32,
    tempo: Option<f32>,
    is_looping: bool,
    loop_frames: Option<Range<usize>>,
    pub is_paused: bool,
    priority: Option<i32>,
    bus: Option<Name>,
    /// A voice input of the program's own.
    input: Option<String>,
    template: Option<String>,
    params: Vec<(String, f32)>,
    effect_params: Vec<(String, f32)>,
    context: Vec<Name>,
    playback_3d: Option<Name>,
    /// Its emitter's number.
    pub emitter: Option<u64>,
}

impl SavedPlay {
    /// Gives `None` for a clip or a push source, which has no name to be found by.
    pub fn of(key: PlayKey, context: &Context<'_>) -> Option<Self> {
        let record = &context.plays[key];
        let sound = record.sound.as_ref()?;
        let request = record.repeat_request(Play::of_sound(sound), context);
        let owned = |params: Vec<(std::borrow::Cow<'static, str>, f32)>| -> Vec<(String, f32)> {
            params.into_iter().map(|(name, value)| (name.into(), value)).collect()
        };
        Some(Self {
            number: record.number,
            sound: sound.definition.name.clone(),
            label: record.label.to_string(),
            position_s: Place::of(key, context),
            draw: Draw::of(key, context),
            gain_db: Decibels(request.gain_db),
            pitch: request.pitch,
            pan: request.pan,
            tempo: request.tempo,
            is_looping: request.is_looping,
            loop_frames: request.loop_frames,
            is_paused: record.is_paused,
            priority: request.priority,
            bus: request.bus,
            input: request.input.map(|_| record.input_name().into()),
            template: request.template.map(Into::into),
            params: owned(request.params),
            effect_params: owned(request.effect_params),
            context: request.context,
            playback_3d: request.playback_3d,
            emitter: context.world.emitters.get(record.emitter).map(|emitter| emitter.number),
        })
    }

    /// What plays it again, on an emitter.
    pub fn request(
        &self,
        emitter: Option<EmitterKey>,
        context: &Context<'_>,
    ) -> Result<(Play, PlayOrigin), SoundError> {
        let sound = context.library.sounds.exactly(&self.sound, context.mixing.level())?;
        self.draw.check()?;
        let borrowed =
            |params: &[(String, f32)]| params.iter().map(|(name, value)| (name.clone().into(), *value)).collect();
        let request = Play {
            label: Some(self.label.as_str().into()),
            start_s: self.position_s.seconds,
            gain_db: self.gain_db.0,
            pitch: self.pitch,
            pan: self.pan,
            tempo: self.tempo,
            is_looping: self.is_looping,
            loop_frames: self.loop_frames.clone(),
            priority: self.priority,
            // A play outlives its bus.
            bus: self.bus.clone().filter(|bus| context.mixing.mixer().has_bus(bus)),
            input: self.input.as_ref().map(|name| context.controller.voice_input(name)).transpose()?,
            template: self.template.clone().map(Into::into),
            params: borrowed(&self.params),
            effect_params: borrowed(&self.effect_params),
            context: self.context.clone(),
            playback_3d: self.playback_3d.clone(),
            ..Play::of_sound(sound)
        };
        let orders = Orders { draw: Some(self.draw.clone()), ..Orders::default() };
        Ok((request, PlayOrigin { emitter, orders: Some(Arc::new(orders)), ..PlayOrigin::default() }))
    }
}

impl Draw {
    pub fn of(key: PlayKey, context: &Context<'_>) -> Self {
        let record = &context.plays[key];
        let kept = if record.is_scattering { context.plays.scatterings.kept(key) } else { record.kept() };
        Self { seed: record.seed() as i64, gain_db: record.chance_db, pitch: record.chance_pitch, kept }
    }

    pub fn check(&self) -> Result<(), SoundError> {
        let is_possible = (-120.0..=120.0).contains(&self.gain_db) && (0.01..=100.0).contains(&self.pitch);
        if is_possible { Ok(()) } else { Err(SoundError::Invalid("its random gain or pitch is out of range".into())) }
    }
}
