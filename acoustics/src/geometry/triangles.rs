//! A mesh's triangles, with their ray tree.

use std::fmt;
use std::hash::Hasher;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use rustc_hash::{FxHashMap, FxHasher};

use super::tree::Tree;
use super::{Bounds, Triangle};

/// Why triangles were refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// There are more than [`Triangles::MOST`].
    #[error("it has more than {} triangles; use the level's collision mesh, or split it", Triangles::MOST)]
    TooManyTriangles,
    /// They have more than 65,536 materials.
    #[error("it has more than 65536 materials")]
    TooManyMaterials,
    /// A triangle names a vertex that there isn't.
    #[error("a triangle names vertex {index}, and there are only {vertices}")]
    NoSuchVertex {
        /// The one that it names, counted from 0.
        index: u32,
        /// How many there are.
        vertices: usize,
    },
    /// A coordinate is NaN, or beyond 10⁹.
    #[error("a vertex is at {0:?}, and each coordinate must be from -1e9 to 1e9")]
    OutOfRange([f64; 3]),
    /// Not one triangle has any area.
    #[error("it has no triangles")]
    Empty,
}

/// Gathers triangles of several materials, from which [`Triangles`] are built.
#[derive(Default)]
pub struct TriangleList {
    triangles: Vec<(Triangle, u16)>,
    materials: Vec<String>,
    numbers: FxHashMap<String, u16>,
}

impl fmt::Debug for TriangleList {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a list of {} triangles", self.triangles.len())
    }
}

impl TriangleList {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds triangles of one material, each as three places in `vertices`. The name may be empty.
    pub fn add<T: Copy + Into<f64>>(
        &mut self,
        material: &str,
        vertices: &[[T; 3]],
        triangles: &[[u32; 3]],
    ) -> Result<(), MeshError> {
        self.check_room(triangles.len())?;
        let material = self.number_of(material)?;
        let vertex = |index: u32| {
            let missing = MeshError::NoSuchVertex { index, vertices: vertices.len() };
            let vertex = vertices.get(index as usize).ok_or(missing)?.map(Into::into);
            match vertex.iter().all(|value| value.abs() <= 1e9) {
                true => Ok(DVec3::from(vertex)),
                false => Err(MeshError::OutOfRange(vertex)),
            }
        };
        for &[a, b, c] in triangles {
            self.triangles.push((Triangle([vertex(a)?, vertex(b)?, vertex(c)?]), material));
        }
        Ok(())
    }

    /// Fails if this many more would be too many.
    pub fn check_room(&self, triangles: usize) -> Result<(), MeshError> {
        if triangles > Triangles::MOST - self.triangles.len() { Err(MeshError::TooManyTriangles) } else { Ok(()) }
    }

    fn number_of(&mut self, material: &str) -> Result<u16, MeshError> {
        if let Some(&number) = self.numbers.get(material) {
            return Ok(number);
        }
        let number = u16::try_from(self.materials.len()).map_err(|_| MeshError::TooManyMaterials)?;
        self.materials.push(material.into());
        self.numbers.insert(material.into(), number);
        Ok(number)
    }

    /// Builds the ray tree, which takes a while for a level. Triangles that have no area are left out.
    pub fn build(self) -> Result<Triangles, MeshError> {
        let triangles = self.build_any();
        if triangles.is_empty() { Err(MeshError::Empty) } else { Ok(triangles) }
    }

    pub(super) fn build_any(self) -> Triangles {
        let bounds = Bounds::of(self.triangles.iter().flat_map(|(triangle, _)| triangle.0));
        let centre = bounds.centre();
        let face = |(triangle, material): (Triangle, u16)| Face {
            corners: triangle.0.map(|corner| (corner - centre).as_vec3()),
            material,
        };
        let faces: Vec<Face> = self.triangles.into_iter().map(face).filter(Face::has_area).collect();
        let (tree, order) = Tree::new(faces.iter().map(|face| face.triangle(centre).bounds()));
        let faces: Vec<Face> = order.iter().map(|&index| faces[index as usize]).collect();

        let mut digest = FxHasher::default();
        for face in &faces {
            for corner in face.corners {
                digest.write_u64(u64::from(corner.x.to_bits()) << 32 | u64::from(corner.y.to_bits()));
                digest.write_u64(u64::from(corner.z.to_bits()) << 32 | u64::from(face.material));
            }
        }
        Triangles(Arc::new(Indexed { faces, tree, bounds, materials: self.materials, digest: digest.finish() }))
    }
}

/// Its corners are relative to the mesh's centre, so that a far origin costs no precision.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Face {
    corners: [Vec3; 3],
    material: u16,
}

impl Face {
    #[inline]
    fn triangle(&self, centre: DVec3) -> Triangle {
        let [a, b, c] = self.corners;
        Triangle([a.as_dvec3() + centre, b.as_dvec3() + centre, c.as_dvec3() + centre])
    }

    /// One whose corners are in a line, but for rounding, has no plane to speak of.
    fn has_area(&self) -> bool {
        let triangle = self.triangle(DVec3::ZERO);
        let longest = triangle.edges().map(|[start, end]| start.distance_squared(end)).into_iter().fold(0.0, f64::max);
        triangle.normal().length() > 1e-7 * longest
    }
}

pub(super) struct Indexed {
    pub faces: Vec<Face>,
    pub tree: Tree,
    pub bounds: Bounds,
    pub materials: Vec<String>,
    pub digest: u64,
}

/// Triangles that are ready for rays. A clone shares them, so one door's can serve every door.
///
/// Each counts from both sides. They need not be joined up, and any of them may be there twice.
#[derive(Clone)]
pub struct Triangles(pub(super) Arc<Indexed>);

impl Triangles {
    /// The most that one mesh can have.
    pub const MOST: usize = 4_000_000;

    /// Triangles of one material, each as three places in `vertices`. For several, use a [`TriangleList`].
    pub fn new<T: Copy + Into<f64>>(vertices: &[[T; 3]], triangles: &[[u32; 3]]) -> Result<Self, MeshError> {
        let mut list = TriangleList::new();
        list.add("", vertices, triangles)?;
        list.build()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.0.faces.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.faces.is_empty()
    }

    /// The names of their materials.
    pub fn materials(&self) -> &[String] {
        &self.0.materials
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.len() * size_of::<Face>() + self.0.tree.bytes()
    }

    /// A number that tells them from other triangles.
    #[doc(hidden)]
    pub fn digest(&self) -> u64 {
        let corner = self.0.bounds.min.to_array().map(f64::to_bits);
        self.0.digest ^ corner[0] ^ corner[1].rotate_left(21) ^ corner[2].rotate_left(42)
    }

    pub(super) fn bounds(&self) -> Bounds {
        self.0.bounds
    }

    pub(super) fn tree(&self) -> &Tree {
        &self.0.tree
    }

    /// One of them, with the number of its material.
    #[inline]
    pub(super) fn get(&self, index: usize) -> (Triangle, usize) {
        let face = &self.0.faces[index];
        (face.triangle(self.0.bounds.centre()), face.material.into())
    }
}

/// It goes by a digest, so that a file which is read again counts as unchanged.
impl PartialEq for Triangles {
    fn eq(&self, other: &Self) -> bool {
        self.0.digest == other.0.digest && self.0.bounds == other.0.bounds && self.0.materials == other.0.materials
    }
}

impl fmt::Debug for Triangles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} triangles", self.len())
    }
}
