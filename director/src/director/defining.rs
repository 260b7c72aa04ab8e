//! Adds, replaces and takes out definitions.

use std::collections::BTreeSet;
use std::path::Path;

use tonegraph_mixer_model::{Mixer, Name};
use tonegraph_nodes::VoiceLowpass;
use tonegraph_scheduler::Tween;

use super::Director;
use crate::definition::{Definition, DefinitionKey, Key};
use crate::error::{SoundError, blame};
use crate::ids::VoiceId;
use crate::library::{Library, SoundGraphs, check_level};
use crate::plays::{FILTERED, reload};
use crate::world::Geometry;

impl Director {
    /// Adds a definition, or replaces the one of its kind and name. `graphs` are a sound's.
    pub fn define(&mut self, definition: Definition, graphs: SoundGraphs) -> Result<(), SoundError> {
        let (context, choosers) = self.lend();
        let mixer = context.mixing.mixer();
        match definition {
            Definition::Playback(profile) => context.library.define_playback(*profile, mixer),
            Definition::Playlist(playlist) => choosers.music.define(*playlist, &context),
            Definition::Transition(transition) => choosers.music.define_transition(*transition, &context),
            Definition::Tone(tone) => context.world.define_tone(tone),
            Definition::Parameter(parameter) => {
                parameter.check(mixer, context.controller.graph()).map_err(blame("parameter", &parameter.name))?;
                let id = context.library.parameters.insert(parameter);
                self.set_parameter(id.into(), self.library.parameters.value(id), None)
            }
            Definition::Sound(sound) => {
                if let Some(input) = &sound.input {
                    context
                        .controller
                        .voice_input(input)
                        .map_err(|error| blame("sound", &sound.name)(("input", error.to_string())))?;
                }
                let is_filtered =
                    context.library.define_sound(*sound, graphs, context.controller.settings().sample_rate, mixer)?;
                if is_filtered && !self.controller.has_template(FILTERED) {
                    self.controller
                        .add_template(FILTERED, self.template.clone().with_effect(VoiceLowpass::default()))?;
                }
                Ok(())
            }
            Definition::Zone(_) | Definition::Wall(_) | Definition::Mesh(_) | Definition::Material(_) => {
                define_geometry(definition, context.world.geometry_mut(), context.library, mixer)
            }
        }
    }

    /// Takes out a definition. One of the geometry's is taken out of a draft of that instead.
    pub fn undefine(&mut self, key: &DefinitionKey) {
        let (mut context, choosers) = self.lend();
        match &key.0 {
            Key::Sound { name, level } => context.library.remove_sound(name, level.as_ref()),
            Key::Playback(name) => context.library.remove_playback(name),
            Key::Playlist(name) => choosers.music.remove(name, &mut context),
            Key::Transition { from, to } => choosers.music.remove_transition(from, to),
            Key::Tone { environment, class } => {
                context.world.surroundings.tones.remove(*environment, *class);
                context.world.mark_changed();
            }
            Key::Parameter(name) => {
                for bus in context.library.parameters.remove(name).iter().filter_map(|curve| curve.driven_bus()) {
                    let gain_db = context.library.parameters.gain_db_of(bus);
                    context.mixing.drive(bus, gain_db, Tween::default(), context.controller, context.events);
                }
            }
            Key::Wall(_) | Key::Zone { .. } | Key::Mesh(_) | Key::Material(_) => {}
        }
    }

    /// Stops the plays that must not outlast their sounds, or the files that `is_withdrawn` knows. `buses` are about to go.
    pub fn stop_orphans(
        &mut self,
        is_withdrawn: impl Fn(&Path) -> bool,
        buses: &BTreeSet<Name>,
    ) -> Result<(), SoundError> {
        reload::stop_orphans(is_withdrawn, buses, &mut self.context())
    }

    /// Adds a zone, a wall, a mesh or a material to a draft of the world's geometry.
    pub fn define_in(&self, geometry: &mut Geometry, definition: Definition) -> Result<(), SoundError> {
        define_geometry(definition, geometry, &self.library, self.mixing.mixer())
    }

    /// The plays that edited definitions or clips may concern.
    pub fn plays_to_reload(&mut self) -> Vec<VoiceId> {
        reload::candidates(&self.context())
    }

    /// Has a play follow its sound's present definition and clips.
    pub fn reload(&mut self, play: VoiceId) -> Result<(), SoundError> {
        self.on_play(play, reload::reload)
    }

    /// Chooses among sounds' localised clips and texts. Call [`settle`](Self::settle) once its clips have been asked for.
    pub fn set_locale(&mut self, locale: Name) {
        self.library.clips.set_locale(locale);
        self.plays.first_in_locale = Some(self.plays.next_number());
    }
}

fn define_geometry(
    definition: Definition,
    geometry: &mut Geometry,
    library: &Library,
    mixer: &Mixer,
) -> Result<(), SoundError> {
    match definition {
        Definition::Zone(zone) => {
            let name = zone.name.clone();
            let blame = blame("zone", &name);
            zone.check().and(check_level(zone.level.as_ref(), mixer)).map_err(&blame)?;
            for sound in &zone.ambient {
                library.sounds.id(sound).map_err(|error| blame(("ambient", error.to_string())))?;
            }
            geometry.define_zone(*zone);
        }
        Definition::Wall(wall) => {
            let name = if wall.name.is_empty() { "(unnamed)".into() } else { wall.name.clone() };
            check_level(wall.level.as_ref(), mixer)
                .and_then(|()| geometry.define_wall(wall))
                .map_err(blame("wall", &name))?;
        }
        Definition::Mesh(mesh) => {
            let name = mesh.label().into();
            check_level(mesh.level.as_ref(), mixer)
                .and_then(|()| geometry.define_mesh(*mesh))
                .map_err(blame("mesh", &name))?;
        }
        Definition::Material(material) => {
            let name = material.name.clone();
            geometry.define_material(material).map_err(blame("material", &name))?;
        }
        _ => {}
    }
    Ok(())
}
