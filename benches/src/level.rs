//! Generates a building: a square of rooms, each with doorways to its neighbours, round pillars and crates.

use std::f32::consts::TAU;

use tonegraph::Error;
use tonegraph::world::TriangleList;

pub const ROOM_M: f32 = 8.0;
const HEIGHT_M: f32 = 3.0;
const WALL_M: f32 = 0.2;
const DOORWAY_M: [f32; 2] = [1.2, 2.2];
const PILLAR_SIDES: usize = 24;

/// A room has the same contents in a level of any size. The middle of each, and the lines from there to its doorways, are clear.
pub fn rooms(along_each_side: i32) -> Result<TriangleList, Error> {
    let mut level = Level(TriangleList::new());
    let places = -along_each_side / 2..along_each_side - along_each_side / 2;
    for (column, row) in places.clone().flat_map(|column| places.clone().map(move |row| (column, row))) {
        let centre = [column as f32 * ROOM_M, row as f32 * ROOM_M];
        level.add_shell(centre)?;
        level.add_furniture(centre, &mut fastrand::Rng::with_seed((column * 1000 + row) as u64))?;
    }
    Ok(level.0)
}

struct Level(TriangleList);

impl Level {
    fn add_quad(&mut self, material: &str, corners: [[f32; 3]; 4]) -> Result<(), Error> {
        Ok(self.0.add(material, &corners, &[[0, 1, 2], [0, 2, 3]])?)
    }

    fn add_box(&mut self, material: &str, min: [f32; 3], max: [f32; 3]) -> Result<(), Error> {
        for face in [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]] {
            self.add_quad(material, face.map(|corner| [0, 1, 2].map(|axis| [min, max][corner >> axis & 1][axis])))?;
        }
        Ok(())
    }

    /// A floor and a ceiling of tiles, and two of the walls.
    fn add_shell(&mut self, [x, z]: [f32; 2]) -> Result<(), Error> {
        const TILES: usize = 8;
        let half = ROOM_M / 2.0;
        for tile in 0..TILES * TILES {
            let [left, near] = [tile % TILES, tile / TILES].map(|step| step as f32 * ROOM_M / TILES as f32 - half);
            let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]
                .map(|corner| corner.map(|share| share * ROOM_M / TILES as f32));
            for (material, y) in [("carpet", 0.0), ("plaster", HEIGHT_M)] {
                self.add_quad(material, corners.map(|[right, far]| [x + left + right, y, z + near + far]))?;
            }
        }
        let jamb = DOORWAY_M[0] / 2.0;
        for [from, to, bottom] in [[-half, -jamb, 0.0], [-jamb, jamb, DOORWAY_M[1]], [jamb, half, 0.0]] {
            let [front, back] = [half - WALL_M / 2.0, half + WALL_M / 2.0];
            self.add_box("brick", [x + from, bottom, z + front], [x + to, HEIGHT_M, z + back])?;
            self.add_box("brick", [x + front, bottom, z + from], [x + back, HEIGHT_M, z + to])?;
        }
        Ok(())
    }

    fn add_furniture(&mut self, [x, z]: [f32; 2], random: &mut fastrand::Rng) -> Result<(), Error> {
        for [right, back] in [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]] {
            let rim = |side: usize, y: f32| {
                let (sine, cosine) = libm::sincosf(TAU * side as f32 / PILLAR_SIDES as f32);
                [x + 2.0 * right + 0.25 * cosine, y, z + 2.0 * back + 0.25 * sine]
            };
            for side in 0..PILLAR_SIDES {
                self.add_quad(
                    "stone",
                    [rim(side, 0.0), rim(side + 1, 0.0), rim(side + 1, HEIGHT_M), rim(side, HEIGHT_M)],
                )?;
            }
            for _ in 0..4 {
                let centre = [x + right * (2.8 + 0.6 * random.f32()), z + back * (1.4 + 2.0 * random.f32())];
                let half = 0.2 + 0.2 * random.f32();
                let top = 0.4 + 1.6 * random.f32();
                self.add_box(
                    "wood",
                    [centre[0] - half, 0.0, centre[1] - half],
                    [centre[0] + half, top, centre[1] + half],
                )?;
            }
        }
        Ok(())
    }
}
