//! Defines transitions, and sends those that a switch may need.

use std::collections::BTreeMap;
use std::sync::Arc;

use tonegraph_scheduler::{self as scheduler, Boundary, LeastTime, MOST_TRANSITIONS, MusicChange, Start};

use super::cursor::Cursor;
use super::{Music, Switch, Transition};
use crate::error::{Fault, SoundError, blame};
use crate::plays::{Context, Orders, Play, PlayOrigin, Purpose, control, start};

impl Music {
    pub fn define_transition(&mut self, transition: Transition, context: &Context<'_>) -> Result<(), SoundError> {
        self.check_transition(&transition, context).map_err(blame("transition", &transition.name()))?;
        self.transitions.insert(transition);
        Ok(())
    }

    fn check_transition(&self, transition: &Transition, context: &Context<'_>) -> Result<(), Fault> {
        transition.check()?;
        for (key, name) in transition.playlists() {
            let playlist = self.playlists.find(name).map_err(|error| (key, error.to_string()))?;
            let needs_tempo = key == "from" && matches!(transition.switch, Some(Switch::Beat | Switch::Bar));
            if needs_tempo && playlist.tracks.iter().any(|track| track.bpm.or(playlist.bpm).is_none()) {
                return Err(("switch", format!("beats and bars need a `bpm` in `{name}`")));
            }
        }
        let Some(via) = &transition.via else { return Ok(()) };
        let id = context.library.sounds.id(via).map_err(|error| ("via", error.to_string()))?;
        let sound = context.library.sounds.get(id, context.mixing.level()).ok();
        if sound.is_some_and(|sound| sound.definition.looping || sound.definition.scatter.is_some()) {
            return Err(("via", format!("`{via}` has no end, so nothing could follow it")));
        }
        Ok(())
    }

    /// Gives the switch that has just been sent a way from each playlist that may be playing by its `frame`.
    pub(super) fn send_ways(&self, to: &Cursor, frame: u64, context: &mut Context<'_>) {
        let others = self.tracks().map(|track| &track.cursor).filter(|from| from.playlist_number != to.playlist_number);
        let others: BTreeMap<_, _> = others.map(|from| (from.playlist_number, &from.playlist.name)).collect();
        let rules = others
            .into_iter()
            .filter_map(|(from, name)| Some((from, self.transitions.between(name, &to.playlist.name)?)));
        let crossfade_frames = to.crossfade_frames(context);
        for (from, rule) in rules.take(MOST_TRANSITIONS) {
            let usual_fade_in = if rule.via.is_some() { 0 } else { crossfade_frames };
            let way = scheduler::Transition {
                from,
                boundary: rule.switch.map(Into::into),
                fade_out_frames: rule.fade_out_ms.map_or(crossfade_frames, |ms| context.frames_ms(ms)),
                fade_in_frames: rule.fade_in_ms.map_or(usual_fade_in, |ms| context.frames_ms(ms)),
                keeps_position: rule.same_position,
            };
            context.controller.plays().change_music(MusicChange::AddTransition(way));
            if let Some(via) = &rule.via {
                send_via(&Play::new(&**via), from, to, frame, context);
            }
        }
    }

    /// Has a track that is waiting open its streams where the renderer will start it.
    pub(super) fn follow_move(&mut self, number: u64, position: f64, context: &mut Context<'_>) {
        let Some(track) = self.cued.iter_mut().find(|track| track.play.number == number) else { return };
        track.cursor.position = position;
        let record = context.plays.get(track.play.key);
        if record.is_some_and(|record| record.picks.iter().any(|pick| pick.media.stream.is_some())) {
            control::seek_to_position(track.play.key, position, context);
        }
    }
}

fn send_via(request: &Play, from: u32, to: &Cursor, frame: u64, context: &mut Context<'_>) {
    let play = start::reserve(request, context);
    let track = scheduler::Track {
        number: play.number,
        playlist: to.playlist_number,
        boundary: Boundary::End,
        least_time: LeastTime::OfPlaylist(0),
        crossfade_frames: to.crossfade_frames(context),
        next_crossfade_frames: Some(0),
        next_pickup: to.pickup(context),
    };
    // How many pieces are sent in vain depends on how far ahead a script is, so none may change a later pick.
    let orders = Orders { fixed_count: Some(frame), ..Orders::default() };
    let origin = PlayOrigin {
        purpose: Purpose::Track,
        start: Some(Start::Via(track, from)),
        emitter: None,
        orders: Some(Arc::new(orders)),
    };
    // A refusal is an event, and the switch is then made without it.
    let _ = start::start(play, request, origin, context);
}
