//! The state that the program's thread and the worker share.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use tonegraph_director::match_twins;
use tonegraph_director::{Desk, Director, Goal, Steps};
use tonegraph_mixer_model::{Fittings, Lowered};
use tonegraph_nodes::BedDecoder;
use tonegraph_scheduler::Controller;

use super::Library;
use super::devices::DeviceDesk;
use super::loudness::LoudnessMeter;
use super::mixing::ScopedBuses;
use super::porter::{Loading, Porter};
use super::timeline::Timeline;
use crate::capture::Capture;
use crate::mixer::{Change, Mixer, Preferences};
use crate::sounds::EmitterId;
use crate::{Edit, Error, Graph, Name, Renderer, Settings, VoiceId};

pub(crate) struct Core {
    pub director: Director,
    pub library: Library,
    pub(super) porter: Porter,
    pub(super) timeline: Timeline,
    /// A play that was refused has a handle too, on which commands do nothing.
    pub(super) handles: HashMap<Name, Option<VoiceId>>,
    pub(super) emitters: HashMap<Name, EmitterId>,
    pub(super) scoped_buses: ScopedBuses,
    pub(super) loudness: Option<LoudnessMeter>,
    pub(super) is_offline: bool,
    /// How many calls of `together` are under way.
    pub(super) open_groups: usize,
    pub settings: Settings,
    pub capture: Option<Capture>,
    pub device: DeviceDesk,
}

impl Drop for Core {
    fn drop(&mut self) {
        self.finish_capture().unwrap_or_else(|error| log::error!("{error}"));
    }
}

impl Core {
    /// A program's closure or node can panic under the lock. It works on a draft, so only the call's own marks need undoing.
    pub fn lock(core: &Mutex<Self>) -> MutexGuard<'_, Self> {
        core.lock().unwrap_or_else(|poisoned| {
            core.clear_poison();
            let mut core = poisoned.into_inner();
            let open_groups = core.open_groups;
            core.controller().end_groups_beyond(open_groups);
            core.director.stage.cue_frame = None;
            core.library.denies_files = false;
            core
        })
    }

    pub fn new(settings: &Settings, preferences: Preferences, loading: Loading) -> Result<(Self, Renderer), Error> {
        let is_offline = loading != Loading::InBackground;
        settings.check().map_err(|(_, error)| error)?;
        let mut library = Library::default();
        let hrtf = settings.load_head(&library.assets)?;
        hrtf.iter().for_each(|hrtf| BedDecoder::register(hrtf.clone(), &mut library.registry));
        let fittings = Fittings { limiter: settings.limiter, bed: hrtf.is_some(), reverb: false };
        let (desk, graph) = Desk::new(preferences, fittings, &library.builder())?;
        let template = tonegraph_nodes::voice_template(settings.resampler, hrtf.as_ref());
        let mut for_scheduler = settings.for_scheduler();
        for_scheduler.is_parallel = is_offline && settings.parallel;
        let capture = settings.capture.as_deref().map(|path| Capture::start(path, settings)).transpose()?;
        let (controller, renderer) =
            Controller::new(for_scheduler, graph, template.clone(), capture.as_ref().map(Capture::sink))?;
        let mut director = Director::new(controller, desk, template, (settings.clip_memory_mb, settings.hrtf_voices))?;
        director.stage.locale = settings.locale.clone();
        let core = Self {
            director,
            library,
            porter: Porter::new(loading),
            timeline: Timeline::default(),
            handles: HashMap::new(),
            emitters: HashMap::new(),
            scoped_buses: ScopedBuses::default(),
            loudness: None,
            is_offline,
            open_groups: 0,
            settings: settings.clone(),
            capture,
            device: DeviceDesk::default(),
        };
        Ok((core, renderer))
    }

    pub fn finish_capture(&mut self) -> Result<(), Error> {
        let Some(capture) = self.capture.take() else { return Ok(()) };
        self.controller().stop_recording();
        capture.finish()
    }

    pub fn controller(&mut self) -> &mut Controller {
        &mut self.director.stage.controller
    }

    pub fn desk(&self) -> &Desk {
        &self.director.stage.desk
    }

    /// Whether it reads clips' samples, which one that only checks a scene does not.
    pub fn decodes_clips(&self) -> bool {
        self.porter.decodes()
    }

    /// How many more bytes of clips the budget allows.
    pub fn clip_room(&self) -> usize {
        let stage = &self.director.stage;
        stage.clips.room(&stage.clips_held_outside())
    }

    pub fn edit<T>(
        &mut self,
        steps: impl FnOnce(&mut Edit, &Library, &Lowered) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.library.set_clip_room(self.clip_room());
        let stage = &mut self.director.stage;
        stage.controller.check_backlog()?;
        let lowered = &stage.desk.lowered;
        let result = stage.controller.edit(|graph| {
            let result = steps(graph, &self.library, lowered)?;
            if let Some(node) = lowered.missing_from(graph) {
                return Err(Error::Invalid(format!(
                    "node `{node}` belongs to the mixer, so only a change to that can remove it"
                )));
            }
            lowered.choose_output(graph)?;
            match_twins(graph);
            Ok(result)
        })?;
        stage.desk.graph_has_changed();
        Ok(result)
    }

    /// Makes changes to the mixer, in one commit with any `steps`. `library` builds their nodes, if not the engine's own.
    pub fn mix(
        &mut self,
        changes: &[Change],
        steps: Option<Steps<'_, Error>>,
        library: Option<&Library>,
    ) -> Result<(), Error> {
        self.controller().check_backlog()?;
        let (mut mixer, preferences) = (self.desk().mixer.clone(), self.desk().preferences.clone());
        mixer.apply_all(changes)?;
        let over_s = changes.iter().find_map(Change::duration_s);
        self.reconcile(Goal { mixer, preferences, over_s }, steps, library)
    }

    pub fn set_mixer(&mut self, mixer: Mixer) -> Result<(), Error> {
        self.controller().check_backlog()?;
        mixer.check()?;
        self.reconcile(Goal { mixer, preferences: self.desk().preferences.clone(), over_s: None }, None, None)
    }

    pub fn prefer(&mut self, change: impl FnOnce(&mut Preferences)) -> Result<(), Error> {
        let mut preferences = self.desk().preferences.clone();
        change(&mut preferences);
        preferences.check()?;
        self.reconcile(Goal { mixer: self.desk().mixer.clone(), preferences, over_s: None }, None, None)
    }

    /// Adds the rooms to the graph, once the world has a use for them.
    pub fn fit_rooms(&mut self) -> Result<(), Error> {
        if !self.director.stage.has_reverb() || std::mem::replace(&mut self.director.stage.desk.fittings.reverb, true) {
            return Ok(());
        }
        self.prefer(|_| ()).inspect_err(|_| self.director.stage.desk.fittings.reverb = false)
    }

    fn reconcile(
        &mut self,
        goal: Goal,
        steps: Option<Steps<'_, Error>>,
        library: Option<&Library>,
    ) -> Result<(), Error> {
        self.library.set_clip_room(self.clip_room());
        self.controller().begin_group();
        let outcome = self.director.reconcile(goal, steps, &library.unwrap_or(&self.library).builder());
        let outcome = outcome.and_then(|()| self.follow_output());
        self.controller().end_group();
        self.fetch_clips(false);
        outcome
    }

    /// A script always waits for its clips, so that it sounds the same live as offline.
    pub fn fetch_clips(&mut self, waits: bool) {
        let stage = &mut self.director.stage;
        let waits = waits || stage.cue_frame.is_some();
        self.porter.fetch(stage, &self.library.assets, waits);
        stage.announce_clips();
        self.director.settle();
        // The music may have just let go of the last level's track.
        if self.director.retry_crowded_clips() {
            self.fetch_clips(waits);
        }
    }

    /// What must be done now and then, whatever the program does.
    pub(super) fn tidy(&mut self) {
        self.remove_dropped_buses();
        self.loudness.iter_mut().for_each(LoudnessMeter::catch_up);
        self.porter.deliver(&mut self.director.stage);
        self.director.stage.catch_up();
        if self.director.retry_crowded_clips() {
            self.fetch_clips(false);
        }
    }

    /// Whether an offline render must come back after every block.
    pub fn needs_every_block(&mut self) -> bool {
        self.porter.is_pumping() || self.director.stage.clips.is_waiting_for_room() || self.controller().backlog() > 0
    }

    /// The latency between `out` and what is heard.
    pub fn output_latency(&self) -> u32 {
        let controller = &self.director.stage.controller;
        let latency = |node: crate::Endpoint<'_>| controller.latency_frames(node).unwrap_or(0);
        latency(controller.graph().output().into()).saturating_sub(latency(Graph::OUT.into()))
    }
}
