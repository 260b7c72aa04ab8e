//! The state that the program's thread and the worker share.

use std::collections::HashMap;

use tonegraph_mixer_model::Lowered;
use tonegraph_scheduler::Controller;

use super::Library;
use super::desk::{Desk, Goal, Steps};
use super::loudness::LoudnessMeter;
use super::mixing::ScopedBuses;
use super::timeline::Timeline;
use crate::mixer::{Change, Mixer, Preferences};
use crate::{Edit, Error, Graph, Play, Renderer, Settings, VoiceId};

pub(crate) struct Core {
    pub controller: Controller,
    pub library: Library,
    pub desk: Desk,
    pub(super) timeline: Timeline,
    pub(super) handles: HashMap<String, VoiceId>,
    pub(super) play_counts: HashMap<String, u64>,
    pub(super) scoped_buses: ScopedBuses,
    pub(super) loudness: Option<LoudnessMeter>,
}

impl Core {
    pub fn new(settings: &Settings, preferences: Preferences) -> Result<(Self, Renderer), Error> {
        let library = Library::default();
        let (mut desk, graph) = Desk::new(preferences, settings.limiter, &library)?;
        let template = tonegraph_nodes::voice_template(settings.resampler);
        let (mut controller, renderer) = Controller::new(settings.for_scheduler(), graph, template)?;
        desk.introduce(&mut controller)?;
        let core = Self {
            controller,
            library,
            desk,
            timeline: Timeline::default(),
            handles: HashMap::new(),
            play_counts: HashMap::new(),
            scoped_buses: ScopedBuses::default(),
            loudness: None,
        };
        Ok((core, renderer))
    }

    pub fn edit<T>(
        &mut self,
        steps: impl FnOnce(&mut Edit, &Library, &Lowered) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let lowered = &self.desk.lowered;
        let result = self.controller.edit(|graph| {
            let result = steps(graph, &self.library, lowered)?;
            if let Some(node) = lowered.missing_from(graph) {
                return Err(Error::Invalid(format!(
                    "node `{node}` belongs to the mixer, so only a change to that can remove it"
                )));
            }
            lowered.choose_output(graph)?;
            Ok(result)
        })?;
        self.desk.graph_has_changed();
        Ok(result)
    }

    /// Makes changes to the mixer, in one commit with any `steps`. `library` builds their nodes, if not the engine's own.
    pub fn mix(
        &mut self,
        changes: &[Change],
        steps: Option<Steps<'_>>,
        library: Option<&Library>,
    ) -> Result<(), Error> {
        let (mut mixer, preferences) = (self.desk.mixer.clone(), self.desk.preferences.clone());
        mixer.apply_all(changes)?;
        let over_s = changes.iter().find_map(Change::duration_s);
        self.reconcile(Goal { mixer, preferences, over_s }, steps, library)
    }

    pub fn set_mixer(&mut self, mixer: Mixer) -> Result<(), Error> {
        mixer.check()?;
        self.reconcile(Goal { mixer, preferences: self.desk.preferences.clone(), over_s: None }, None, None)
    }

    pub fn prefer(&mut self, change: impl FnOnce(&mut Preferences)) -> Result<(), Error> {
        let mut preferences = self.desk.preferences.clone();
        change(&mut preferences);
        preferences.check()?;
        self.reconcile(Goal { mixer: self.desk.mixer.clone(), preferences, over_s: None }, None, None)
    }

    fn reconcile(&mut self, goal: Goal, steps: Option<Steps<'_>>, library: Option<&Library>) -> Result<(), Error> {
        self.controller.begin_group();
        let outcome = self.desk.reconcile(goal, steps, &mut self.controller, library.unwrap_or(&self.library));
        let outcome = outcome.and_then(|()| self.follow_output());
        self.controller.end_group();
        outcome
    }

    pub fn play(&mut self, play: Play) -> Result<VoiceId, Error> {
        let input = self.desk.input(play.bus_name(), self.controller.graph())?;
        Ok(self.controller.play(play, input)?)
    }

    pub fn route(&mut self, voice: VoiceId, bus: &str) -> Result<(), Error> {
        let input = self.desk.input(Some(bus), self.controller.graph())?;
        Ok(self.controller.route(voice, input)?)
    }

    /// What must be done now and then, whatever the program does.
    pub(super) fn tidy(&mut self) {
        self.remove_dropped_buses();
        self.loudness.iter_mut().for_each(LoudnessMeter::catch_up);
        self.controller.update();
    }

    /// The latency between `out` and what is heard.
    pub fn output_latency(&self) -> u32 {
        let latency = |node: crate::Endpoint<'_>| self.controller.latency_frames(node).unwrap_or(0);
        latency(self.controller.graph().output().into()).saturating_sub(latency(Graph::OUT.into()))
    }
}
