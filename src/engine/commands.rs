//! Carries out each [`Instruction`].

use std::collections::HashMap;

use tonegraph_director::set_with_twin;
use tonegraph_graph::Config;
use tonegraph_graph::suggest::hint;

use super::{Core, Library};
use crate::command::{Instruction, PlayOptions};
use crate::sounds::{Emitter, EmitterId};
use crate::{Edit, Error, Name, Play, Tween, VoiceId};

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

fn look_up<T: Copy>(names: &HashMap<Name, T>, name: &str, complaint: &str) -> Result<T, Error> {
    names.get(&Name::from(name)).copied().ok_or_else(|| {
        let mut known: Vec<_> = names.keys().map(|name| &**name).collect();
        known.sort_unstable();
        Error::Invalid(format!("{complaint}{name}`{}", hint(name, known)))
    })
}

impl Core {
    pub fn run(&mut self, command: &Instruction) -> Result<(), Error> {
        let frame = self.director.stage.cue_frame;
        match command {
            Instruction::Play(options) => self.start(options, |core, play| Ok(core.director.play(&play)?))?,
            Instruction::Say { line, priority } => {
                self.start(line, |core, play| Ok(core.director.say(play, *priority)?))?
            }
            Instruction::Stinger { sound, on } => {
                self.start(sound, |core, play| Ok(core.director.stinger(play, *on)?))?
            }
            Instruction::Stop { handle, fade_ms } => {
                self.on_voice(handle, |core, voice| Ok(core.director.stop(voice, fade(*fade_ms)?)?))?
            }
            Instruction::StopAll => self.director.stop_all()?,
            Instruction::Seek { handle, position_s } => {
                self.on_voice(handle, |core, voice| Ok(core.director.seek(voice, *position_s)?))?
            }
            Instruction::Pause { target, fade_ms } | Instruction::Resume { target, fade_ms } => {
                let is_paused = matches!(command, Instruction::Pause { .. });
                self.on_voice(target, |core, voice| {
                    Ok(core.director.set_paused(voice, is_paused, fade(*fade_ms)?)?)
                })?;
            }
            Instruction::Route { handle, bus } => {
                self.on_voice(handle, |core, voice| Ok(core.director.stage.route(voice, bus)?))?
            }
            Instruction::Set { target, values, over_s, easing } => {
                self.set(target, values, tween("over_s", *over_s, 1.0)?.easing(easing.unwrap_or_default()))?
            }
            Instruction::Trigger { input, value } => self.controller().trigger(input, value.unwrap_or(1.0), frame)?,
            Instruction::Add { .. }
            | Instruction::Remove { .. }
            | Instruction::Connect { .. }
            | Instruction::Disconnect { .. } => {
                self.edit(|graph, library, _| draft(graph, library, command))?;
            }
            Instruction::Mix(change) => self.mix(std::slice::from_ref(change), None, None)?,
            Instruction::Volume { bus, gain_db } => {
                self.desk().mixer.bus(bus)?;
                self.prefer(|preferences| preferences.set_volume_db(bus, gain_db.0))?;
            }
            Instruction::Mute { bus: Some(bus), on } => {
                self.desk().mixer.bus(bus)?;
                self.prefer(|preferences| preferences.set_muted(bus, *on))?;
            }
            Instruction::Mute { bus: None, on } => self.prefer(|preferences| preferences.mute = *on)?,
            Instruction::Chain { chain } => self.prefer(|preferences| preferences.chain = Some(*chain))?,
            Instruction::Mono { on } => self.prefer(|preferences| preferences.mono = *on)?,
            Instruction::State { tag } => self.director.set_state(tag),
            Instruction::Music { action } => self.director.music(action)?,
            Instruction::Parameter { name, value, emitter } => {
                let emitter = self.emitter(emitter.as_deref())?;
                self.director.stage.set_parameter(name, *value, emitter)?;
            }
            Instruction::AddEmitter { name, emitter } => {
                if self.emitters.contains_key(&Name::from(&**name)) {
                    return Err(Error::Invalid(format!("there is already an emitter named `{name}`")));
                }
                let emitter = self.director.stage.add_emitter(Emitter::clone(emitter))?;
                self.emitters.insert(name.as_str().into(), emitter);
            }
            Instruction::RemoveEmitter { name } => {
                self.emitter(Some(name))?.into_iter().try_for_each(|emitter| self.director.remove_emitter(emitter))?;
                self.emitters.remove(&Name::from(&**name));
            }
            Instruction::TagEmitter { name, tag, on } => {
                self.emitter(Some(name))?
                    .into_iter()
                    .try_for_each(|emitter| self.director.stage.tag_emitter(emitter, tag, *on))?;
            }
            Instruction::Group { name, is_loaded: true } => {
                self.director.stage.load_group(name)?;
                self.fetch_clips(false);
            }
            Instruction::Group { name, is_loaded: false } => self.director.stage.unload_group(name)?,
            Instruction::Locale { locale } => self.director.stage.locale = locale.as_str().into(),
            Instruction::Voices { most } => self.director.set_max_voices(*most)?,
            Instruction::Privacy { emitter, channel } => self
                .emitter(Some(emitter))?
                .into_iter()
                .try_for_each(|emitter| self.director.stage.set_privacy(emitter, *channel))?,
            Instruction::Listener(listener) => self.director.stage.set_listener(listener)?,
            Instruction::RemoveListener { name } => self.director.stage.remove_listener(name)?,
            Instruction::Move { target, pose } => match self.emitters.get(&Name::from(&**target)) {
                Some(&emitter) => self.director.stage.move_emitter(emitter, pose)?,
                None => self.on_voice(target, |core, voice| Ok(core.director.move_voice(voice, pose)?))?,
            },
            Instruction::Open { name, openness } => self.director.stage.set_openness(name, *openness)?,
            Instruction::World { values } => {
                let config = values.applied_to(self.director.stage.world_config()).map_err(Error::Invalid)?;
                self.configure_world(config)?;
            }
            Instruction::Hrtf { on } => self.prefer(|preferences| preferences.hrtf = *on)?,
        }
        Ok(())
    }

    fn start(
        &mut self,
        options: &PlayOptions,
        start: impl FnOnce(&mut Self, Play) -> Result<VoiceId, Error>,
    ) -> Result<(), Error> {
        let PlayOptions { sound, handle, bus, gain_db, pitch, pan, start_s, fade_ms, context, emitter, pose, privacy } =
            options;
        if let Some(taken) = handle.as_ref().filter(|handle| self.controller().graph().contains(handle)) {
            return Err(Error::Invalid(format!("`{taken}` is a node's name, so it can't be a handle too")));
        }
        let mut play = Play::new(&**sound).gain_db(gain_db.unwrap_or_default().0).pitch(pitch.unwrap_or(1.0));
        play = play.pan(pan.unwrap_or(0.0)).start_s(start_s.unwrap_or(0.0));
        play = context.iter().map(String::as_str).fold(bus.as_deref().into_iter().fold(play, Play::bus), Play::context);
        play = self.emitter(emitter.as_deref())?.into_iter().fold(play, Play::emitter);
        play = privacy.iter().copied().fold(pose.iter().copied().fold(play, Play::pose), Play::privacy);
        let voice = start(self, if fade_ms.is_some() { play.fade_in(fade(*fade_ms)?) } else { play });
        self.handles.extend(handle.as_deref().map(|handle| (handle.into(), voice.as_ref().ok().copied())));
        voice.map(drop)
    }

    fn set(&mut self, target: &str, values: &Config, tween: Tween) -> Result<(), Error> {
        let is_node = self.controller().graph().contains(target) || !self.handles.contains_key(&Name::from(target));
        values.keys().try_for_each(|key| match values.number(key).unwrap_or(f32::NAN) {
            value if is_node => Ok(set_with_twin(self.controller(), target, key, value, tween)?),
            value => {
                self.on_voice(target, |core, voice| Ok(core.director.stage.set_voice(voice, key, value, tween)?))
            }
        })
    }

    fn on_voice(
        &mut self,
        handle: &str,
        command: impl FnOnce(&mut Self, VoiceId) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if !self.handles.contains_key(&Name::from(handle)) && self.desk().mixer.has_bus(handle) {
            return Err(Error::Invalid(format!(
                "`{handle}` is a bus, not a handle; to pause it, write `pause bus/{handle}`"
            )));
        }
        look_up(&self.handles, handle, "nothing has been played with `as=")?
            .map_or(Ok(()), |voice| command(self, voice))
    }

    fn emitter(&self, name: Option<&str>) -> Result<Option<EmitterId>, Error> {
        name.map(|name| look_up(&self.emitters, name, "there is no emitter named `")).transpose()
    }
}

/// Makes a command's change to a draft of the graph, if it makes one.
pub(super) fn draft(graph: &mut Edit, library: &Library, command: &Instruction) -> Result<(), Error> {
    match command {
        Instruction::Add { name, kind, config } => library.add_to(graph, name, kind, config, &library.folder)?,
        Instruction::Remove { name, ring_out_s: Some(cap_s) } => graph.ring_out(name, *cap_s)?,
        Instruction::Remove { name, ring_out_s: None } => graph.remove(name)?,
        Instruction::Connect { from, to } => graph.connect(from, to)?,
        Instruction::Disconnect { from, to } => graph.disconnect(from, to)?,
        _ => {}
    }
    Ok(())
}
