//! Answers the page of a running engine.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::server::{Reply, Request};
use super::timeline::Timeline;
use super::tuning::{Tuning, TuningView};
use crate::engine::{Inspection, Locked, verbs};
use crate::{EngineHandle, Error, Name};

pub(super) struct Workbench {
    engine: EngineHandle,
    /// It is locked before the engine is.
    pub tuning: Mutex<Tuning>,
    /// It is never locked while the engine is.
    pub timeline: Mutex<Timeline>,
}

#[derive(Serialize)]
struct State {
    #[serde(flatten)]
    engine: Inspection,
    tuning: TuningView,
}

/// What can be auditioned, and what the console completes.
#[derive(Serialize)]
struct Catalogue {
    sounds: Vec<Name>,
    /// Those of the sounds that can be said.
    lines: Vec<Name>,
    states: Vec<Name>,
    /// The one that is in force.
    state: Name,
    /// Those of the levels and the platforms' profiles.
    other_names: Vec<Name>,
    /// Each with whether it is on.
    snapshots: BTreeMap<Name, bool>,
    /// Each with its usage.
    verbs: Vec<(&'static str, &'static str)>,
}

#[derive(Default, Deserialize)]
struct Chosen {
    sound: Option<String>,
    bus: Option<String>,
}

impl Workbench {
    pub fn new(engine: EngineHandle) -> Self {
        Self { engine, tuning: Mutex::default(), timeline: Mutex::new(Timeline::live()) }
    }

    pub fn with_core<T>(&self, work: impl FnOnce(&mut Locked<'_>) -> Result<T, Error>) -> Result<T, Error> {
        work(&mut self.engine.shared()?.lock())
    }

    pub fn with_tuning<T>(
        &self,
        work: impl FnOnce(&mut Tuning, &mut Locked<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut tuning = self.tuning.lock();
        self.with_core(|core| {
            tuning.follow_scenes(core);
            work(&mut tuning, core)
        })
    }

    /// Whatever the page can type must not reach a file.
    fn with_console<T>(&self, work: impl FnOnce(&mut Locked<'_>) -> Result<T, Error>) -> Result<T, Error> {
        self.with_core(|core| {
            core.denies_files = true;
            work(core)
        })
    }

    pub fn answer(&self, request: &Request) -> Result<Reply, Error> {
        let done = |()| Reply::text("");
        Ok(match &*request.path {
            "state" => Reply::json(
                &self.with_tuning(|tuning, core| Ok(State { engine: core.inspect(), tuning: tuning.view(core) }))?,
            ),
            "catalogue" => Reply::json(&self.with_core(|core| Ok(catalogue(core)))?),
            "floor-plan" => Reply::json(&self.with_core(|core| Ok(core.director.explainer().floor_plan()))?.lines()),
            "graph.svg" => {
                let Chosen { sound, bus } = request.json::<Option<_>>()?.unwrap_or_default();
                Reply::new(
                    "image/svg+xml",
                    self.with_core(|core| core.picture(sound.as_deref(), bus.as_deref()))?.to_svg(),
                )
            }
            "timeline" => Reply::json(&self.timeline.lock().update(&request.json()?)),
            "explain" => Reply::text(self.explain(request.json()?)?),
            "console" => Reply::text(self.with_console(|core| core.console(&request.body))?),

            "knobs" => Reply::json(&self.with_tuning(|tuning, core| tuning.knobs(&request.json()?, core))?),
            "tune" => done(self.with_tuning(|tuning, core| tuning.tune(request.json()?, core))?),
            "undo" => done(self.with_tuning(Tuning::undo)?),
            "save" => {
                self.with_tuning(|_, _| Ok(()))?;
                Reply::json(&self.tuning.lock().save()?)
            }
            _ => Reply::refusal(404, "there is no such page"),
        })
    }

    /// A play as it is, or else as it was.
    fn explain(&self, play: u64) -> Result<String, Error> {
        let present = self.with_core(|core| {
            let voice = core.director.explainer().latest_play(|number, _| number == play);
            let playing = voice.filter(|&voice| core.director.is_playing(voice).unwrap_or(false));
            Ok(playing.and_then(|voice| core.director.explainer().explain(voice)))
        })?;
        Ok(present.map_or_else(|| self.timeline.lock().explain(play), |explanation| explanation.to_string()))
    }
}

fn catalogue(core: &mut Locked<'_>) -> Catalogue {
    let mixer = &core.mixer().mixer;
    let snapshots = mixer.snapshots().map(|snapshot| (snapshot.name().clone(), mixer.is_snapshot_on(snapshot.name())));
    Catalogue {
        sounds: core.director.library.sound_names().into_iter().cloned().collect(),
        states: core.director.states().into_iter().collect(),
        lines: core.director.line_sounds(),
        state: core.director.state().clone(),
        other_names: mixer.levels().map(|level| level.name()).chain(mixer.profile_names()).cloned().collect(),
        snapshots: snapshots.collect(),
        verbs: verbs().collect(),
    }
}
