//! Carries out each [`Instruction`].

use super::names::check_play_name;
use super::{Locked, Resources};
use crate::command::{Instruction, PlayOptions, unknown_option};
use crate::error::GraphError;
use crate::mixer::Change;
use crate::sounds::{Emitter, EmitterId};
use crate::{Edit, Error, Name, Play, Tween, VoiceId};
use tonegraph_director::{Director, SoundError, set_with_twin};
use tonegraph_graph::Config;

const LONGEST_S: f64 = 1e6;

/// `per_second` converts from the key's unit.
fn tween(key: &str, time: Option<f64>, per_second: f64) -> Result<Tween, Error> {
    match time {
        Some(time) if !(0.0..=LONGEST_S * per_second).contains(&time) => {
            Err(Error::Invalid(format!("`{key}` must be from 0 to {}, not {time}", LONGEST_S * per_second)))
        }
        _ => Ok(time.map_or(Tween::default(), |time| Tween::seconds(time / per_second))),
    }
}

fn fade(fade_ms: Option<f64>) -> Result<Tween, Error> {
    tween("fade_ms", fade_ms, 1000.0)
}

impl Locked<'_> {
    pub fn run(&mut self, command: &Instruction) -> Result<(), Error> {
        let frame = self.controller().held_frame();
        match command {
            Instruction::Play(options) => self.start(options, |director, play| director.play(play))?,
            Instruction::Say { line, priority } => self.start(line, |director, play| director.say(play, *priority))?,
            Instruction::Stinger { sound, on } => self.start(sound, |director, play| director.stinger(play, *on))?,
            Instruction::Stop { handle, fade_ms } => {
                let tween = fade(*fade_ms)?;
                self.on_voice(handle, |director, voice| director.stop(voice, tween))?;
            }
            Instruction::StopBus { bus, fade_ms } => self.director.stop_bus(bus, fade(*fade_ms)?)?,
            Instruction::StopSound { sound, fade_ms } => self.director.stop_sound(sound, fade(*fade_ms)?)?,
            Instruction::Checkpoint { name } => self.checkpoint(name),
            Instruction::Restore { name } => self.return_to(name)?,
            Instruction::StopAll => self.director.stop_all()?,
            Instruction::Seek { handle, position_s } => {
                self.on_voice(handle, |director, voice| director.seek(voice, *position_s))?
            }
            Instruction::Pause { target, fade_ms } | Instruction::Resume { target, fade_ms } => {
                let is_paused = matches!(command, Instruction::Pause { .. });
                let tween = fade(*fade_ms)?;
                self.on_voice(target, |director, voice| director.set_paused(voice, is_paused, tween))?;
            }
            Instruction::Route { handle, bus } => {
                self.on_voice(handle, |director, voice| director.route(voice, bus))?
            }
            Instruction::Set { target, values, over_s, easing } => {
                self.set(target, values, tween("over_s", *over_s, 1.0)?.easing(easing.unwrap_or_default()))?
            }
            Instruction::Trigger { input, value } => self.controller().trigger(input, value.unwrap_or(1.0), frame)?,
            Instruction::Add { .. }
            | Instruction::Remove { .. }
            | Instruction::Connect { .. }
            | Instruction::Disconnect { .. } => {
                self.edit(|graph, resources, _| draft(graph, resources, command))?;
            }
            Instruction::Mix(change) => self.mix(&[Change::clone(change).given_in(&self.resources.folder)], None)?,
            Instruction::Volume { bus, gain_db } => {
                self.mixer().mixer.bus(bus)?;
                self.prefer(|preferences| preferences.set_volume_db(bus, gain_db.0))?;
            }
            Instruction::Mute { bus: Some(bus), on } => {
                self.mixer().mixer.bus(bus)?;
                self.prefer(|preferences| preferences.set_muted(bus, *on))?;
            }
            Instruction::Mute { bus: None, on } => self.prefer(|preferences| preferences.mute = *on)?,
            Instruction::Chain { chain } => self.prefer(|preferences| preferences.chain = Some(*chain))?,
            Instruction::Mono { on } => self.prefer(|preferences| preferences.mono = *on)?,
            Instruction::State { tag } => self.director.set_state(tag),
            Instruction::Music { action } => self.director.music(action)?,
            Instruction::Parameter { name, value, emitter } => {
                let emitter = self.emitter(emitter.as_deref())?;
                self.director.set_parameter(name.into(), *value, emitter)?;
            }
            Instruction::AddEmitter { name, emitter } => {
                let namesake = self.names.emitters.get(&Name::from(&**name));
                if namesake.is_some_and(|&old| self.director.check_emitter(old).is_ok()) {
                    return Err(Error::Invalid(format!("there is already an emitter named `{name}`")));
                }
                let emitter = self.director.world().add_emitter(Emitter::clone(emitter))?;
                self.names.emitters.insert(name.as_str().into(), emitter);
                self.place_nodes();
            }
            Instruction::RemoveEmitter { name } => {
                let emitter = self.names.emitter(name)?;
                self.names.emitters.remove(&Name::from(&**name));
                self.director.remove_emitter(emitter)?;
            }
            Instruction::TagEmitter { name, tag, on } => {
                let emitter = self.names.emitter(name)?;
                self.director.world().tag_emitter(emitter, tag, *on)?;
            }
            Instruction::Group { name, is_loaded: true } => {
                self.director.library.clips.load(name)?;
                self.fetch_clips(frame.is_some());
            }
            Instruction::Group { name, is_loaded: false } => {
                self.director.library.clips.unload(name)?;
                self.fetch_clips(frame.is_some());
            }
            Instruction::Locale { locale } => {
                self.director.set_locale(locale.as_str().into());
                self.fetch_clips(frame.is_some());
            }
            Instruction::Voices { most } => self.director.set_max_voices(*most)?,
            Instruction::Privacy { emitter, channel } => {
                let emitter = self.names.emitter(emitter)?;
                self.director.world().set_privacy(emitter, *channel)?;
            }
            Instruction::Listener(listener) => self.set_listener(listener)?,
            Instruction::RemoveListener { name } => self.director.world().remove_listener(name)?,
            Instruction::Move { target, pose } => match self.names.emitters.get(&Name::from(&**target)).copied() {
                Some(emitter) => self.director.world().move_emitter(emitter, pose)?,
                None if self.controller().graph().contains(target) => self.director.move_node(target, pose)?,
                None if !self.names.plays.contains_key(&Name::from(&**target))
                    && self.director.world().has_mesh(target) =>
                {
                    self.director.world().move_mesh(target, pose)?
                }
                None => self.on_voice(target, |director, voice| director.move_voice(voice, pose))?,
            },
            Instruction::Occlude { target, occlusion } => {
                match self.names.emitters.get(&Name::from(&**target)).copied() {
                    Some(emitter) => self.director.world().set_occlusion(emitter, *occlusion)?,
                    None => self.on_voice(target, |director, voice| director.occlude_voice(voice, *occlusion))?,
                }
            }
            Instruction::Open { name, openness } => self.director.world().set_openness(name, *openness)?,
            Instruction::World { values } => {
                let config = values.applied_to(self.director.world().config()).map_err(Error::Invalid)?;
                self.configure_world(config)?;
            }
            Instruction::Hrtf { on } => self.prefer(|preferences| preferences.hrtf = *on)?,
        }
        Ok(())
    }

    fn start(
        &mut self,
        options: &PlayOptions,
        start: impl FnOnce(&mut Director, &Play) -> Result<VoiceId, SoundError>,
    ) -> Result<(), Error> {
        if let Some(name) = &options.handle {
            check_play_name(name, self.controller().graph())?;
        }
        let mut play = request(options, self.emitter(options.emitter.as_deref())?)?;
        if let Some(input) = &options.input {
            play = play.input(self.controller().voice_input(input)?);
        }
        let voice = start(&mut self.director, &play);
        if let Some(name) = &options.handle {
            self.names.plays.insert(name.as_str().into(), voice.as_ref().ok().copied());
        }
        voice.map(drop).map_err(|error| match error.into() {
            // It may be a misspelt option as well as a key of the sound's.
            Error::Graph(GraphError::UnknownParam { param, hint, .. }) => unknown_option(&param, &options.sound, &hint),
            error => error,
        })
    }

    fn set(&mut self, target: &str, values: &Config, tween: Tween) -> Result<(), Error> {
        let is_node = self.controller().graph().contains(target) || !self.names.plays.contains_key(&Name::from(target));
        for key in values.keys() {
            let value = values.number(key).unwrap_or(f32::NAN);
            if is_node {
                set_with_twin(self.controller(), target, key, value, tween)?;
            } else {
                self.on_voice(target, |director, voice| director.set_voice(voice, key.into(), value, tween))?;
            }
        }
        Ok(())
    }

    fn on_voice(
        &mut self,
        name: &str,
        command: impl FnOnce(&mut Director, VoiceId) -> Result<(), SoundError>,
    ) -> Result<(), Error> {
        if !self.names.plays.contains_key(&Name::from(name)) && self.mixer().mixer.has_bus(name) {
            return Err(Error::Invalid(format!(
                "`{name}` is a bus, not a handle; to pause or stop it, write `pause bus/{name}` or `stop bus/{name}`"
            )));
        }
        match self.names.play(name)? {
            Some(voice) => Ok(command(&mut self.director, voice)?),
            None => Ok(()),
        }
    }

    fn emitter(&self, name: Option<&str>) -> Result<Option<EmitterId>, Error> {
        name.map(|name| self.names.emitter(name)).transpose()
    }
}

/// The request that a command's options come to.
fn request(options: &PlayOptions, emitter: Option<EmitterId>) -> Result<Play, Error> {
    let mut play = Play::new(&*options.sound)
        .gain_db(options.gain_db.unwrap_or_default().0)
        .pitch(options.pitch.unwrap_or(1.0))
        .pan(options.pan.unwrap_or(0.0))
        .start_s(options.start_s.unwrap_or(0.0))
        .looping(options.looping.unwrap_or(false))
        .on(options.on.unwrap_or_default());
    if let Some(priority) = options.priority {
        play = play.priority(priority);
    }
    for tag in &options.context {
        play = play.context(tag.as_str());
    }
    for (key, &value) in &options.params {
        play = play.param(key.clone(), value);
    }
    if let Some(tempo) = options.tempo {
        play = play.tempo(tempo);
    }
    if let Some(bus) = &options.bus {
        play = play.bus(bus.as_str());
    }
    if let Some(emitter) = emitter {
        play = play.emitter(emitter);
    }
    if let Some(pose) = options.pose {
        play = play.pose(pose);
    }
    if let Some(channel) = options.privacy {
        play = play.privacy(channel);
    }
    if options.fade_ms.is_some() {
        play = play.fade_in(fade(options.fade_ms)?);
    }
    Ok(play)
}

/// Makes a command's change to a draft of the graph, if it makes one.
pub(super) fn draft(graph: &mut Edit, resources: &Resources, command: &Instruction) -> Result<(), Error> {
    match command {
        Instruction::Add { name, kind, config } => resources.add_to(graph, name, kind, config, &resources.folder)?,
        Instruction::Remove { name, ring_out_s: Some(cap_s) } => graph.ring_out(name, *cap_s)?,
        Instruction::Remove { name, ring_out_s: None } => graph.remove(name)?,
        Instruction::Connect { from, to } => graph.connect(from, to)?,
        Instruction::Disconnect { from, to } => graph.disconnect(from, to)?,
        _ => {}
    }
    Ok(())
}
