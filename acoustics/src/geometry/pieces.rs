//! Triangles in small pieces, for a thread that shares no memory with the one that built their ray tree.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::tree::{Node, Tree};
use super::triangles::{Face, Indexed};
use super::{Bounds, Triangles};

const FACES_IN_A_PIECE: usize = 512;
const NODES_IN_A_PIECE: usize = 128;

/// Some of a mesh's triangles, or of their ray tree.
#[derive(Serialize, Deserialize)]
pub struct TrianglesPiece(Piece);

#[derive(Serialize, Deserialize)]
enum Piece {
    Start(Start),
    Faces(Vec<Face>),
    Nodes(Vec<Node>),
    End,
}

#[derive(Serialize, Deserialize)]
struct Start {
    faces: usize,
    nodes: usize,
    centre: DVec3,
    radius: f64,
    bounds: Bounds,
    materials: Vec<String>,
    digest: u64,
}

impl TrianglesPiece {
    /// All the pieces of some triangles, in the order in which a [`TrianglesAssembly`] takes them.
    pub fn all_of(Triangles(whole): &Triangles) -> impl Iterator<Item = Self> {
        let start = Start {
            faces: whole.faces.len(),
            nodes: whole.tree.nodes.len(),
            centre: whole.tree.centre,
            radius: whole.tree.radius,
            bounds: whole.bounds,
            materials: whole.materials.clone(),
            digest: whole.digest,
        };
        let faces = whole.faces.chunks(FACES_IN_A_PIECE).map(|faces| Piece::Faces(faces.into()));
        let nodes = whole.tree.nodes.chunks(NODES_IN_A_PIECE).map(|nodes| Piece::Nodes(nodes.into()));
        [Piece::Start(start)].into_iter().chain(faces).chain(nodes).chain([Piece::End]).map(Self)
    }
}

/// Puts triangles together again.
#[derive(Default)]
pub struct TrianglesAssembly(Option<Indexed>);

impl TrianglesAssembly {
    /// Gives the triangles with their last piece.
    pub fn add(&mut self, TrianglesPiece(piece): TrianglesPiece) -> Option<Triangles> {
        match piece {
            Piece::Start(Start { faces, nodes, centre, radius, bounds, materials, digest }) => {
                let tree = Tree { nodes: Vec::with_capacity(nodes), centre, radius };
                self.0 = Some(Indexed { faces: Vec::with_capacity(faces), tree, bounds, materials, digest });
            }
            Piece::Faces(faces) => self.0.as_mut()?.faces.extend(faces),
            Piece::Nodes(nodes) => self.0.as_mut()?.tree.nodes.extend(nodes),
            Piece::End => return Some(Triangles(Arc::new(self.0.take()?))),
        }
        None
    }
}
