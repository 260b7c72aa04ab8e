//! Stops many plays at once.

use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{StopReason, Tween};

use super::Director;
use crate::error::SoundError;
use crate::library::CompiledSound;
use crate::music::MusicCommand;
use crate::plays::{Context, PlayRecord, Purpose, control};

impl Director {
    /// Fades out every play, the music and the dialogue. The zones' loops come back.
    pub fn stop_all(&mut self) -> Result<(), SoundError> {
        // A script runs ahead, so only the renderer knows which tracks will be playing by then.
        self.music(&MusicCommand::FadeOut { fade_ms: 0.0 })?;
        self.choosers.dialogue.cancel_repeats();
        self.stop_plays(Tween::default(), |_, _| true)
    }

    /// Fades out the plays on a bus and its children, and the music if it plays there.
    pub fn stop_bus(&mut self, bus: &str, tween: Tween) -> Result<(), SoundError> {
        let bus = self.mixing.mixer().bus(bus)?.name().clone();
        let is_below = |other: &str, context: &Context<'_>| {
            context.mixing.mixer().lineage(other).any(|above| *above.name() == bus)
        };
        self.stop_music(tween, |_, sound, context| {
            let mixer = context.mixing.mixer();
            let own = sound.definition.bus.as_deref().or(Purpose::Track.bus()).filter(|bus| mixer.has_bus(bus));
            is_below(own.unwrap_or(mixer.default_bus()), context)
        })?;
        self.stop_plays(tween, |record, context| {
            context.mixing.bus_of_input(record.input_name()).is_some_and(|own| is_below(&own, context))
        })
    }

    /// Fades out the plays of a sound and of those whose names lie below its own, and the music if it has such a track.
    pub fn stop_sound(&mut self, name: &str, tween: Tween) -> Result<(), SoundError> {
        let name = Name::from(name);
        if !self.library.sounds.has_any_below(&name) {
            self.library.sounds.id(&name)?;
        }
        self.stop_music(tween, |track, _, _| track.satisfies(&name))?;
        self.stop_plays(tween, |record, _| {
            // One that was asked for by a name that has no sound of its own is labelled with that name.
            let is_named = |sound: &CompiledSound| {
                sound.definition.name.satisfies(&name) || Name::from(&*record.label).satisfies(&name)
            };
            record.sound.as_deref().is_some_and(is_named)
        })
    }

    /// Stops the music if its playlist has a track that `is_meant`, given that track's name and its sound.
    fn stop_music(
        &mut self,
        tween: Tween,
        is_meant: impl Fn(&Name, &CompiledSound, &Context<'_>) -> bool,
    ) -> Result<(), SoundError> {
        tween.check()?;
        let (mut context, choosers) = self.lend();
        let has_its_sound = |track: &Name| {
            context
                .library
                .sounds
                .find(track, context.mixing.level())
                .is_ok_and(|sound| is_meant(track, sound, &context))
        };
        if !choosers.music.possible_tracks().any(has_its_sound) {
            return Ok(());
        }
        let fade_ms = tween.duration_s().map_or(0.0, |seconds| (1000.0 * seconds).min(3.6e6) as f32);
        let held_frame = context.controller.held_frame();
        context.controller.hold(tween.frame().max(held_frame));
        let outcome = choosers.music.obey(&MusicCommand::FadeOut { fade_ms }, &mut context);
        context.controller.hold(held_frame);
        outcome
    }

    /// The latest go first, so that no line starts because the one ahead of it has been stopped.
    fn stop_plays(
        &mut self,
        tween: Tween,
        is_meant: impl Fn(&PlayRecord, &Context<'_>) -> bool,
    ) -> Result<(), SoundError> {
        let mut context = self.context();
        let plays = context.plays.in_order(|_, record| {
            // A scattering stops its own parts.
            let owner = record.orders().owner.and_then(|owner| context.plays.get(owner.key));
            record.purpose != Purpose::Track
                && is_meant(record, &context)
                && !owner.is_some_and(|owner| is_meant(owner, &context))
        });
        control::stop_lingering(tween, &mut context, |key, context| {
            let record = &context.plays[key];
            let owner = record.orders().owner.and_then(|owner| context.plays.get(owner.key));
            record.purpose != Purpose::Track && is_meant(record, context)
                || owner.is_some_and(|owner| is_meant(owner, context))
        });
        plays.into_iter().rev().try_for_each(|play| control::stop(play.key, tween, StopReason::Explicit, &mut context))
    }
}
