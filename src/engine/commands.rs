//! Carries out each [`Command`].

use tonegraph_graph::fold_name;
use tonegraph_graph::suggest::hint;

use super::{Core, Library};
use crate::mixer::Level;
use crate::{Command, Edit, Error, Play, Tween, VoiceId};

fn fade(fade_ms: Option<f64>) -> Result<Tween, Error> {
    match fade_ms {
        Some(ms) if ms < 0.0 || !ms.is_finite() => {
            Err(Error::Invalid(format!("`fade_ms` must be 0 or more, not {ms}")))
        }
        _ => Ok(fade_ms.map_or(Tween::default(), Tween::millis)),
    }
}

impl Core {
    /// `frame` is a scripted command's exact time.
    pub fn run(&mut self, command: &Command, frame: Option<u64>) -> Result<(), Error> {
        match command {
            Command::Play { sound, handle, bus, gain_db, pitch, pan, start_s, fade_ms } => {
                if let Some(taken) = handle.as_ref().filter(|handle| self.controller.graph().contains(handle)) {
                    return Err(Error::Invalid(format!("`{taken}` is a node's name, so it can't be a handle too")));
                }
                let sound = self.library.sound(sound, self.desk.mixer.level().map(Level::name))?;
                // A sound outlives a bus that is removed at run time.
                let bus = bus.clone().or(sound.bus.clone().filter(|bus| self.desk.mixer.has_bus(bus)));
                let count = self.play_counts.entry(sound.name.clone()).or_default();
                let mut play = sound.play(
                    self.controller.settings().seed,
                    *count,
                    gain_db.unwrap_or_default().0,
                    pitch.unwrap_or(1.0),
                );
                *count += 1;
                play = bus.into_iter().fold(play, Play::bus);
                play = play.pan(pan.unwrap_or(0.0)).start_s(start_s.unwrap_or(0.0)).at(frame.unwrap_or(0));
                let voice = self.play(if fade_ms.is_some() { play.fade_in(fade(*fade_ms)?) } else { play })?;
                self.handles.extend(handle.as_ref().map(|handle| (fold_name(handle).into(), voice)));
            }
            Command::Stop { handle, fade_ms } => self.controller.stop(self.voice(handle)?, fade(*fade_ms)?)?,
            Command::Seek { handle, position_s } => self.controller.seek(self.voice(handle)?, *position_s, None)?,
            Command::Pause { target, fade_ms } => self.controller.pause(self.voice(target)?, fade(*fade_ms)?)?,
            Command::Resume { target, fade_ms } => self.controller.resume(self.voice(target)?, fade(*fade_ms)?)?,
            Command::Set { target, values, over_s, easing } => {
                if let Some(seconds) = over_s.filter(|seconds| !(0.0..=1e6).contains(seconds)) {
                    return Err(Error::Invalid(format!("`over_s` must be from 0 to 1000000, not {seconds}")));
                }
                let tween = over_s.map_or(Tween::default(), Tween::seconds).easing(easing.unwrap_or_default());
                let voice = self.voice(target).ok().filter(|_| !self.controller.graph().contains(target));
                for key in values.keys() {
                    let value = values.number(key).unwrap_or(f32::NAN);
                    match voice {
                        Some(voice) => self.controller.set_voice(voice, key, value, tween)?,
                        None => self.controller.set(target, key, value, tween)?,
                    }
                }
            }
            Command::Route { handle, bus } => self.route(self.voice(handle)?, bus)?,
            Command::Mix(change) => self.mix(std::slice::from_ref(change), None, None)?,
            Command::Volume { bus, gain_db } => {
                self.desk.mixer.bus(bus)?;
                self.prefer(|preferences| preferences.set_volume_db(bus, gain_db.0))?;
            }
            Command::Mute { bus: Some(bus), on } => {
                self.desk.mixer.bus(bus)?;
                self.prefer(|preferences| preferences.set_muted(bus, *on))?;
            }
            Command::Mute { bus: None, on } => self.prefer(|preferences| preferences.mute = *on)?,
            Command::Chain { chain } => self.prefer(|preferences| preferences.chain = Some(*chain))?,
            Command::Mono { on } => self.prefer(|preferences| preferences.mono = *on)?,
            Command::Trigger { input, value } => self.controller.trigger(input, value.unwrap_or(1.0), frame)?,
            Command::Add { .. } | Command::Remove { .. } | Command::Connect { .. } | Command::Disconnect { .. } => {
                self.edit(|graph, library, _| draft(graph, library, command))?;
            }
        }
        Ok(())
    }

    fn voice(&self, handle: &str) -> Result<VoiceId, Error> {
        self.handles.get(&*fold_name(handle)).copied().ok_or_else(|| {
            let mut known: Vec<_> = self.handles.keys().map(String::as_str).collect();
            known.sort_unstable();
            Error::Invalid(format!("nothing has been played with `as={handle}`{}", hint(handle, known)))
        })
    }
}

/// Makes a command's change to a draft of the graph, if it makes one.
pub(super) fn draft(graph: &mut Edit, library: &Library, command: &Command) -> Result<(), Error> {
    match command {
        Command::Add { name, kind, config } => library.add_to(graph, name, kind, config, &library.folder)?,
        Command::Remove { name, ring_out_s: Some(cap_s) } => graph.ring_out(name, *cap_s)?,
        Command::Remove { name, ring_out_s: None } => drop(graph.remove(name)?),
        Command::Connect { from, to } => graph.connect(from, to)?,
        Command::Disconnect { from, to } => graph.disconnect(from, to)?,
        _ => {}
    }
    Ok(())
}
