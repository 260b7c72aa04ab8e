//! Saves a game, and restores one.
//!
//! A script is sent ahead of the renderer, so its checkpoint can't know at once where each play will be by then. It has the
//! renderer mark them, and settles when that has been reported.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_mixer_model::{Name, SavedMix};
use tonegraph_scheduler::{StopReason, Tween};

use super::{Choosers, Director};
use crate::error::SoundError;
use crate::ids::{EmitterKey, VoiceId};

use crate::music::Music;
use crate::plays::{Context, Purpose, SavedPlay, control, reports, start};
use crate::saved::{GameState, HandleNames, Restored, SavedGame, Version};
use crate::world::SavedEmitter;

#[derive(Default)]
pub(super) struct Checkpoints {
    /// Each with the number of the mark that it waits for.
    by_name: BTreeMap<Name, (Arc<SavedGame>, Option<u64>)>,
    marks: u64,
}

impl Checkpoints {
    pub fn await_marks(&self) -> bool {
        self.by_name.values().any(|(_, mark)| mark.is_some())
    }
}

impl Choosers {
    /// Settles the checkpoint that waits for a mark, which the renderer has made on `frame`.
    pub(super) fn follow_mark(&mut self, number: u64, frame: u64, context: &Context<'_>) {
        let mut checkpoints = self.checkpoints.by_name.values_mut();
        let Some((game, mark)) = checkpoints.find(|(_, mark)| *mark == Some(number)) else { return };
        *mark = None;
        let SavedGame(game) = Arc::make_mut(game);
        game.loops.retain_mut(|play| play.position_s.settle(context.controller));
        game.ambience.retain(|_, place| place.settle(context.controller));
        self.dialogue.settle_saved(&mut game.lines, context);
        self.music.save_progress(&mut game.music, Some(frame), context);
    }
}

impl Director {
    /// The game as it is, as of the renderer's latest reports.
    pub fn save(&mut self, names: &HandleNames) -> SavedGame {
        self.catch_up();
        let mut game = self.gather(names);
        Music::seal(&mut game.0.music);
        game
    }

    /// Keeps the game as it is at the controller's time.
    pub fn checkpoint(&mut self, name: &str, names: &HandleNames) {
        let is_ahead = self.controller.held_frame().is_some();
        let game = if is_ahead { self.gather(names) } else { self.save(names) };
        let checkpoints = &mut self.choosers.checkpoints;
        checkpoints.marks += 1;
        checkpoints.by_name.insert(name.into(), (game.into(), is_ahead.then_some(checkpoints.marks)));
        if is_ahead {
            self.controller.mark_plays(checkpoints.marks);
        }
    }

    /// The game that was kept under a name.
    pub fn game_at_checkpoint(&mut self, name: &str) -> Result<Arc<SavedGame>, SoundError> {
        let by_name = &self.choosers.checkpoints.by_name;
        let (game, _) =
            by_name.get(&Name::from(name)).ok_or_else(|| SoundError::unknown("checkpoint", name, by_name.keys()))?;
        Ok(game.clone())
    }

    fn gather(&mut self, names: &HandleNames) -> SavedGame {
        let (context, choosers) = self.lend();
        let loops = context.plays.in_order(|_, record| {
            let is_the_programs = record.purpose == Purpose::Plain && record.orders().owner.is_none();
            is_the_programs && record.is_lasting() && !reports::is_leaving(record, &context)
        });
        let lines = choosers.dialogue.saved(&context);
        let kept: Vec<VoiceId> = loops.iter().copied().chain(choosers.dialogue.plays(context.plays)).collect();
        let is_kept = |play: &VoiceId| context.plays.get(play.key).is_some();
        let handles = names.plays.iter().filter_map(|(name, play)| Some((name.clone(), play.filter(is_kept)?.number)));

        let mut music = choosers.music.save_requests();
        choosers.music.save_progress(&mut music, None, &context);
        SavedGame(GameState {
            version: Version,
            mix: SavedMix::of(context.mixing.mixer()),
            groups: context.library.clips.loaded_groups(),
            parameters: context
                .library
                .parameters
                .iter()
                .map(|(parameter, value)| (parameter.name.clone(), *value))
                .collect(),
            doors: context.world.surroundings.doors.openness().clone(),
            meshes: context.world.surroundings.doors.stances().clone(),
            counts: context.library.sounds.counts(),
            emitters: save_emitters(&kept, names, &context),
            loops: loops.iter().filter_map(|play| SavedPlay::of(play.key, &context)).collect(),
            lines,
            handles: handles.collect(),
            ambience: choosers.ambience.saved(&context),
            music,
        })
    }

    /// The first step of restoring a game, once the mixer is that game's: stops what it replaces, and asks for its clips.
    ///
    /// Clips and push sources that the program plays itself are left to it.
    pub fn clear_for(&mut self, SavedGame(game): &SavedGame) -> Result<Restored, SoundError> {
        let (mut context, choosers) = self.lend();
        choosers.dialogue.cancel_repeats();
        let replaced = context.plays.in_order(|_, record| {
            let is_of_a_sound = record.sound.is_some() || record.purpose == Purpose::Line;
            is_of_a_sound && record.purpose != Purpose::Track && record.orders().owner.is_none()
        });
        control::stop_lingering(Tween::default(), &mut context, |key, context| context.plays[key].sound.is_some());
        for play in replaced.into_iter().rev() {
            control::stop(play.key, Tween::default(), StopReason::Faded, &mut context)?;
        }
        let mut missing = game.mix.missing_from(context.mixing.mixer());
        for group in &game.groups {
            missing.extend(context.library.clips.load(group).err().map(|error| error.to_string()));
        }
        Ok(Restored { missing, ..Restored::default() })
    }

    /// The second step, once those clips have been read.
    pub fn restore(&mut self, SavedGame(game): &SavedGame, restored: &mut Restored, names: &mut HandleNames) {
        self.restore_parameters(game, &mut restored.missing);
        let (mut context, choosers) = self.lend();
        let missing = &mut restored.missing;
        context.world.surroundings.index();
        context.world.surroundings.doors.reset();
        for (mesh, stance) in &game.meshes {
            missing.extend(context.world.move_mesh(mesh, &stance.pose()).err().map(|error| error.to_string()));
        }
        for (door, &openness) in &game.doors {
            missing.extend(context.world.set_openness(door, openness).err().map(|error| error.to_string()));
        }
        context.world.refresh_all();
        let emitters = restore_emitters(&game.emitters, names, missing, &mut context);

        let lines = game.lines.iter().map(|line| (&line.play, Some(line.priority)));
        for (saved, priority) in game.loops.iter().map(|play| (play, None)).chain(lines) {
            let emitter = saved.emitter.and_then(|number| emitters.get(&number)).map(|&(key, _)| key);
            let started = saved.request(emitter, &context).and_then(|(request, origin)| match priority {
                Some(priority) => choosers.dialogue.say_again(&request, priority, origin, &mut context),
                None => {
                    let play = start::reserve(&request, &mut context);
                    start::start(play, &request, origin, &mut context).map(|_| play)
                }
            });
            match started {
                Ok(play) => _ = restored.voices.insert(saved.number, play),
                Err(error) => missing.push(format!("`{}` can't play on: {error}", saved.sound)),
            }
            if let Some(play) = restored
                .voices
                .get(&saved.number)
                .filter(|play| saved.is_paused && context.plays.get(play.key).is_some())
            {
                // A pause is refused only for its tween.
                let _ = control::set_paused(play.key, true, Tween::default(), &mut context);
            }
        }
        for (key, _) in emitters.into_values().filter(|&(_, is_named)| !is_named) {
            context.world.emitters.all[key].is_anonymous = true;
            context.world.emitters.orphan(key);
        }
        for (name, number) in &game.handles {
            names.plays.insert(name.clone(), restored.voices.get(number).copied());
        }

        context.library.sounds.set_counts(&game.counts);
        choosers.ambience.restore(&game.ambience);
        choosers.music.restore(&game.music, missing, &mut context);
    }

    /// One that the game didn't know goes back to its initial value.
    fn restore_parameters(&mut self, game: &GameState, missing: &mut Vec<String>) {
        let defined = self.library.parameters.iter();
        let mut values: BTreeMap<Name, f32> =
            defined.map(|(parameter, _)| (parameter.name.clone(), parameter.initial)).collect();
        values.extend(game.parameters.clone());
        for (name, value) in values {
            if self.library.parameters.value_of(&name) != Some(value) {
                missing.extend(self.set_parameter((&*name).into(), value, None).err().map(|error| error.to_string()));
            }
        }
    }
}

/// Those that have names, and those of some plays.
fn save_emitters(plays: &[VoiceId], names: &HandleNames, context: &Context<'_>) -> Vec<SavedEmitter> {
    let world = &*context.world;
    let named = names.emitters.iter().filter_map(|(name, &id)| Some((world.emitters.key(id).ok()?, Some(name))));
    let of_plays = plays.iter().filter_map(|play| Some((context.plays[play.key].emitter?, None)));
    let mut by_number = BTreeMap::new();
    for (key, name) in named.chain(of_plays) {
        let saved = by_number.entry(world.emitters.all[key].number).or_insert_with(|| world.save_emitter(key));
        saved.names.extend(name.cloned());
        saved.names.sort();
    }
    by_number.into_values().collect()
}

/// Returns each by its saved number, and whether it has a name.
fn restore_emitters(
    saved: &[SavedEmitter],
    names: &mut HandleNames,
    missing: &mut Vec<String>,
    context: &mut Context<'_>,
) -> BTreeMap<u64, (EmitterKey, bool)> {
    let mut emitters = BTreeMap::new();
    for saved in saved {
        let namesake = saved.names.iter().find_map(|name| context.world.emitters.key(*names.emitters.get(name)?).ok());
        match context.world.restore_emitter(saved, namesake) {
            Ok(key) => {
                names.emitters.extend(saved.names.iter().map(|name| (name.clone(), context.world.emitters.id(key))));
                emitters.insert(saved.number, (key, !saved.names.is_empty()));
            }
            Err(error) => missing.push(format!("an emitter can't be restored: {error}")),
        }
    }
    emitters
}
