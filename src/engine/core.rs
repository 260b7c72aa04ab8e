//! The state that an engine's threads share.

use crate::scene::LoadedScenes;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use tonegraph_director::{Director, Limits, MixerState};
use tonegraph_mixer_model::{Lowered, MixerFeatures};
use tonegraph_nodes::{BedDecoder, Hrtf};
use tonegraph_scheduler::{Controller, Editor};

use super::Resources;
use super::asset_loader::{AssetLoader, Loading};
use super::cues::Script;
use super::loudness::LoudnessMeter;
use super::names::Names;
use crate::capture::Capture;
use crate::device::DeviceStatus;
use crate::mixer::{Mixer, Preferences};
use crate::{Error, Graph, Name, Renderer, Settings};

pub(crate) struct Core {
    pub director: Director,
    pub resources: Arc<Resources>,
    pub scenes: LoadedScenes,
    pub settings: Settings,
    pub capture: Option<Capture>,
    pub device: DeviceOrders,
    /// What is wrong with the last edit that a watcher has tried.
    pub reload_fault: Option<String>,
    pub loader: AssetLoader,
    pub script: Script,
    pub(super) names: Names,
    /// Each with its handle.
    pub(super) scoped_buses: HashMap<Name, Weak<Name>>,
    pub(super) loudness: Option<LoudnessMeter>,
    pub(super) is_offline: bool,
    /// How many calls of `together` are under way. No command is sent meanwhile.
    pub(super) open_groups: usize,
}

impl Drop for Core {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.take_capture().map(Capture::finish) {
            log::error!("{error}");
        }
    }
}

impl Core {
    pub fn new(
        settings: &Settings,
        preferences: Preferences,
        loading: Loading,
    ) -> Result<(Self, Editor, Renderer), Error> {
        let is_offline = matches!(loading, Loading::AtOnce | Loading::OutlinesOnly);
        settings.check().map_err(|(_, error)| error)?;
        let mut resources = Resources::default();
        resources.assets.mounts = settings.mounts.clone();
        let hrtf = settings.load_hrtf()?;
        if let Some(hrtf) = &hrtf {
            BedDecoder::register(hrtf.clone(), &mut resources.registry);
        }

        let features = MixerFeatures { limiter: settings.limiter, bed: hrtf.is_some(), ..MixerFeatures::default() };
        let mixer = MixerState::new(Mixer::new(), preferences, features);
        let mut graph = Graph::new();
        mixer.lowered.complete(&Lowered::default(), &mut graph, &resources.builder())?;

        let template = tonegraph_nodes::voice_template(settings.resampler, hrtf.as_ref());
        let mut for_scheduler = settings.for_scheduler();
        for_scheduler.head = hrtf.as_ref().map_or(0, Hrtf::number);
        for_scheduler.is_parallel = is_offline && settings.parallel;
        let capture = Capture::start(settings, is_offline)?;
        let (controller, editor, renderer) =
            Controller::new(for_scheduler, graph, template.clone(), capture.as_ref().map(Capture::sink))?;
        let limits = Limits {
            max_voices: settings.max_voices,
            hrtf_voices: settings.hrtf_voices,
            clip_memory_mb: settings.clip_memory_mb,
        };
        let mut director = Director::new(controller, mixer, template, limits)?;
        if is_offline {
            director.go_offline();
        }
        if let Some(capture) = &capture {
            director.events.listen(capture.listener());
            director.events.notes.add(capture.note_listener());
        }
        director.set_locale(settings.locale.clone());
        director.controller.flush();
        let core = Self {
            director,
            resources: Arc::new(resources),
            scenes: LoadedScenes::default(),
            settings: settings.clone(),
            capture,
            device: DeviceOrders::default(),
            reload_fault: None,
            loader: AssetLoader::new(loading, &settings.threads),
            script: Script::default(),
            names: Names::default(),
            scoped_buses: HashMap::new(),
            loudness: None,
            is_offline,
            open_groups: 0,
        };
        Ok((core, editor, renderer))
    }

    /// Ends the recording. The capture has yet to be finished.
    pub fn take_capture(&mut self) -> Option<Capture> {
        self.controller().stop_recording();
        self.capture.take()
    }

    pub fn controller(&mut self) -> &mut Controller {
        &mut self.director.controller
    }

    pub fn mixer(&self) -> &Arc<MixerState> {
        self.director.mixing.state()
    }

    /// Whether it reads clips' samples, which one that only checks a scene does not.
    pub fn decodes_clips(&self) -> bool {
        self.loader.decodes()
    }

    /// How many more bytes of clips the budget allows.
    pub fn clip_room(&self) -> usize {
        self.director.library.clips.room(self.director.controller.node_clips())
    }

    /// Sends the commands so far, unless they are to land together with later ones.
    pub fn flush(&mut self) {
        if self.open_groups == 0 {
            self.controller().flush();
        }
    }

    /// Whether an offline render must come back after every block.
    pub fn needs_every_block(&self) -> bool {
        self.loader.is_pumping() || self.director.awaits_reports() || self.director.controller.backlog() > 0
    }

    /// The latency between `out` and what is heard.
    pub fn output_latency(&self) -> u32 {
        let controller = &self.director.controller;
        let latency = |node: crate::Endpoint<'_>| controller.latency_frames(node).unwrap_or(0);
        latency(controller.graph().output().into()).saturating_sub(latency(Graph::OUT.into()))
    }
}

#[derive(Default)]
pub(crate) struct DeviceOrders {
    pub status: DeviceStatus,
    pub is_suspended: bool,
    pub restarts: u64,
}
