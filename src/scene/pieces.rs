//! A scene that has been read, in small pieces for an engine that shares no memory with its reader.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tonegraph_acoustics::{TrianglesAssembly, TrianglesPiece};

use super::graph_tables::{GraphTables, SubgraphTable};
use super::loaded::TABLE_KINDS;
use super::{Loader, Place, Scene};
use crate::assets::bank::{Bank, Manifest};
use crate::assets::simplified;
use crate::engine::Cue;
use crate::files::Assets;
use crate::mixer::Change;
use crate::sounds::Definition;
use crate::split::{ClipAssembly, ClipPiece};
use crate::world::{Triangles, WorldConfig};
use crate::{Error, Name};

#[derive(Serialize, Deserialize)]
pub(crate) struct ScenePiece(Piece);

/// Each comes after those that it needs.
#[derive(Serialize, Deserialize)]
enum Piece {
    Start {
        path: PathBuf,
        folder: PathBuf,
    },
    Bank {
        root: PathBuf,
        manifest: Manifest,
    },
    ClipFile {
        path: PathBuf,
        is_in_its_bank: bool,
        is_elsewhere: bool,
    },
    NodeClip {
        path: PathBuf,
        piece: ClipPiece,
    },
    Subgraph(SubgraphTable),
    Graph(GraphTables),
    MixerTable {
        kind: String,
        name: Name,
        change: Change,
    },
    World(WorldConfig, Place),
    Triangles(TrianglesPiece),
    /// A sound's folder and a mesh's triangles are no part of their serde forms. Triangles are numbered as they are sent.
    Definition {
        definition: Definition,
        place: Place,
        folder: PathBuf,
        triangles: Option<usize>,
    },
    Cue(Cue),
}

impl Scene {
    pub(crate) fn assets(&self) -> &Assets {
        &self.resources.assets
    }

    /// Hands over all that an engine needs of it, but for its sounds' clips. If it fails, it has handed over nothing.
    pub(crate) fn send(&self, send: &mut dyn FnMut(ScenePiece)) -> Result<(), Error> {
        let node_clips = self.node_clips()?;
        let send = &mut |piece| send(ScenePiece(piece));
        send(Piece::Start { path: self.path.clone(), folder: self.resources.folder.clone() });
        self.send_files(send);
        for (path, clip) in node_clips {
            for piece in ClipPiece::all_of(&clip) {
                send(Piece::NodeClip { path: path.clone(), piece });
            }
        }
        for subgraph in &*self.subgraphs {
            send(Piece::Subgraph(subgraph.clone()));
        }
        send(Piece::Graph(self.graph.clone()));
        for ((kind, name), change) in &self.changes {
            send(Piece::MixerTable { kind: (*kind).into(), name: name.clone(), change: change.clone() });
        }
        if let Some((config, place)) = self.world.clone() {
            send(Piece::World(config, place));
        }
        self.send_definitions(send);
        for cue in &self.script {
            send(Piece::Cue(cue.clone()));
        }
        Ok(())
    }

    fn node_clips(&self) -> Result<Vec<(PathBuf, crate::Clip)>, Error> {
        // Only building its nodes shows which clips they name, and reading a bank builds none.
        if self.bank.is_some() {
            self.dry_run()?.lock().rehearse(|_| false);
        }
        let read = |path: PathBuf| Ok((simplified(&path), self.assets().clip(&path)?));
        self.assets().node_paths().into_iter().map(read).collect()
    }

    fn send_files(&self, send: &mut dyn FnMut(Piece)) {
        if let Some(bank) = &self.bank {
            send(Piece::Bank { root: bank.root.clone(), manifest: bank.manifest.clone() });
        }
        for path in &*self.clip_files {
            let is_in_its_bank = self.bank.as_ref().is_some_and(|bank| bank.own_clips.contains(path));
            send(Piece::ClipFile { path: path.clone(), is_in_its_bank, is_elsewhere: self.is_elsewhere(path) });
        }
    }

    fn send_definitions(&self, send: &mut dyn FnMut(Piece)) {
        let mut sent: Vec<&Triangles> = Vec::new();
        for (definition, place) in &*self.definitions {
            let mut folder = PathBuf::new();
            let mut triangles = None;
            if let Definition::Sound(sound) = definition {
                folder = sound.folder().into();
            } else if let Definition::Mesh(mesh) = definition
                && let Some(own) = &mesh.triangles
            {
                if !sent.contains(&own) {
                    for piece in TrianglesPiece::all_of(own) {
                        send(Piece::Triangles(piece));
                    }
                    sent.push(own);
                }
                triangles = sent.iter().position(|&other| other == own);
            }
            send(Piece::Definition { definition: definition.clone(), place: place.clone(), folder, triangles });
        }
    }
}

/// Puts a scene together again.
pub(crate) struct SceneAssembly {
    scene: Scene,
    bank: Option<Bank>,
    clip: ClipAssembly,
    triangles: TrianglesAssembly,
    meshes: Vec<Triangles>,
    faults: Vec<Error>,
}

impl Default for SceneAssembly {
    fn default() -> Self {
        Self {
            scene: Loader::new().empty_scene(Path::new("")),
            bank: None,
            clip: ClipAssembly::default(),
            triangles: TrianglesAssembly::default(),
            meshes: Vec::new(),
            faults: Vec::new(),
        }
    }
}

impl SceneAssembly {
    pub fn add(&mut self, ScenePiece(piece): ScenePiece) {
        let scene = &mut self.scene;
        match piece {
            Piece::Start { path, folder } => {
                scene.path = path;
                scene.resources.folder = folder;
            }
            Piece::Bank { root, manifest } => {
                self.bank = Some(Bank { root, manifest, own_clips: [].into(), other_clips: [].into() });
            }
            Piece::ClipFile { path, is_in_its_bank, is_elsewhere } => {
                if let Some(bank) = &mut self.bank {
                    bank.own_clips.extend(is_in_its_bank.then(|| path.clone()));
                    bank.other_clips.extend(is_elsewhere.then(|| path.clone()));
                }
                Arc::make_mut(&mut scene.clip_files).insert(path);
            }
            Piece::NodeClip { path, piece } => match self.clip.add(piece) {
                Some(Ok(clip)) => _ = scene.resources.received_clips.insert(path, clip),
                Some(Err(cause)) => self.faults.push(Error::Invalid(cause)),
                None => {}
            },
            Piece::Subgraph(table) => match table.build(&scene.resources) {
                Ok(graph) => _ = scene.resources.subgraphs.insert(table.name, graph.into()),
                Err(error) => self.faults.push(error),
            },
            Piece::Graph(tables) => scene.graph = tables,
            Piece::MixerTable { kind, name, change } => {
                let kind = TABLE_KINDS.into_iter().find(|&known| known == kind).unwrap_or_default();
                scene.changes.push(((kind, name), change));
            }
            Piece::World(config, place) => scene.world = Some((config, place)),
            Piece::Triangles(piece) => self.meshes.extend(self.triangles.add(piece)),
            Piece::Definition { definition, place, folder, triangles } => {
                let definition = match definition {
                    Definition::Sound(sound) => sound.defined_in(&folder).into(),
                    Definition::Mesh(mut mesh) => {
                        mesh.triangles = triangles.and_then(|number| self.meshes.get(number)).cloned();
                        Definition::Mesh(mesh)
                    }
                    other => other,
                };
                Arc::make_mut(&mut scene.definitions).push((definition, place));
            }
            Piece::Cue(cue) => scene.script.push(cue),
        }
    }

    pub fn finish(self) -> Result<Scene, Error> {
        Error::all(self.faults)?;
        Ok(Scene { bank: self.bank.map(Arc::new), ..self.scene })
    }
}
