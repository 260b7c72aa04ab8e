//! The [tonegraph] audio engine as a Bevy plug-in.
//!
//! ```no_run
//! # use bevy_app::prelude::*;
//! # use bevy_asset::prelude::*;
//! # use bevy_ecs::prelude::*;
//! use bevy_tonegraph::prelude::*;
//!
//! fn ring(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.play_sound(assets.load("bell.flac"));
//! }
//!
//! # let mut app = App::new();
//! app.add_plugins(TonegraphPlugin::default()).add_systems(Startup, ring);
//! ```
//!
//! The [`Audio`] resource is the whole engine, for all that has no component.

#![expect(clippy::type_complexity, reason = "a query is clearest where it is used")]

mod assets;
mod audio;
mod emitters;
mod events;
mod files;
mod job;
mod mixer;
mod music;
mod player;
mod plays;
mod projects;
mod time;
#[cfg(feature = "mesh")]
mod walls;

use bevy_app::prelude::*;
use bevy_asset::{AssetEventSystems, AssetServer};
use bevy_ecs::prelude::*;
use bevy_transform::TransformSystems;
pub use tonegraph;
use tonegraph::{Loader, Settings};

pub use self::assets::{AudioClip, AudioProject};
pub use self::audio::{Audio, Output};
pub use self::emitters::{AudioEmitter, AudioListener};
pub use self::events::{AudioError, AudioEvent, SoundEnded};
pub use self::mixer::{AudioBus, BusEffects, BusGain, BusMuted, BusSends};
pub use self::music::MusicByState;
pub use self::player::{DespawnWhenEnded, PlaySound, SoundPlayer};
pub use self::projects::{LoadProject, ProjectReady};
pub use self::time::GameBuses;
#[cfg(feature = "mesh")]
pub use self::walls::AudioWall;

/// All that a game needs.
pub mod prelude {
    #[cfg(feature = "mesh")]
    pub use crate::AudioWall;
    pub use crate::{
        Audio, AudioBus, AudioClip, AudioEmitter, AudioError, AudioEvent, AudioListener, AudioProject, BusEffects,
        BusGain, BusMuted, BusSends, DespawnWhenEnded, GameBuses, LoadProject, MusicByState, PlaySound, ProjectReady,
        SoundEnded, SoundPlayer, TonegraphPlugin,
    };
}

/// Adds the engine. It goes after Bevy's `AssetPlugin`.
#[derive(Debug, Default)]
pub struct TonegraphPlugin {
    /// The engine is made before any project is loaded, so these take the place of a project's `[engine]` table.
    pub settings: Settings,
    /// Where the sound goes.
    pub output: Output,
    /// What reads projects. It can know kinds of node of your own.
    pub loader: Loader,
}

/// The plug-in's steps in `PostUpdate`, which come in this order once transforms have been propagated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SystemSet)]
pub enum AudioSystems {
    /// Loads, reloads and unloads projects.
    Projects,
    /// Brings buses up to date.
    Mixer,
    /// Moves emitters, listeners and walls, and follows states and virtual time.
    World,
    /// Starts and stops plays.
    Plays,
    /// Takes out the emitters that have gone.
    CleanUp,
}

impl Plugin for TonegraphPlugin {
    fn build(&self, app: &mut App) {
        let server = app.world().get_resource::<AssetServer>().expect("add `TonegraphPlugin` after `AssetPlugin`");
        let sources = files::Sources::new(server.clone(), self.loader.clone());
        let settings = self.settings.clone().mount("", sources.default_files());
        let audio = Audio::new(settings, self.output).unwrap_or_else(|error| panic!("`TonegraphPlugin`: {error}"));
        app.insert_resource(audio);

        use AudioSystems::{CleanUp, Mixer, Plays, Projects, World};
        let steps = (Projects, Mixer, World, Plays, CleanUp).chain();
        app.configure_sets(PostUpdate, steps.after(TransformSystems::Propagate).after(AssetEventSystems));
        assets::add(app, sources);
        app.add_plugins((events::add, projects::add, mixer::add, time::add, emitters::add, plays::add));
        #[cfg(feature = "mesh")]
        app.add_plugins(walls::add);
    }
}

/// Compiles the manual's examples.
#[cfg(all(doctest, feature = "mesh"))]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;
