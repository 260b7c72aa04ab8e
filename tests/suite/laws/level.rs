//! Random levels round the places that the scripts use.

use fastrand::Rng;

use super::sounds::Project;

/// A corridor along x, from which the scripts' sounds at z = −3 are screened here and there.
const MESH: &str = "
v -45 -1.5 -6\nv 45 -1.5 -6\nv 45 2 -6\nv -45 2 -6\nv -45 -1.5 3\nv 45 -1.5 3\nv 45 2 3\nv -45 2 3
v -20 -1.5 -1.5\nv -4 -1.5 -1.5\nv -4 2 -1.5\nv -20 2 -1.5\nv 10 -1.5 -6\nv 10 -1.5 1\nv 10 2 1\nv 10 2 -6
usemtl brick\nf 1 2 3 4\nf 5 6 7 8\nf 9 10 11 12\nf 13 14 15 16
usemtl carpet\nf 1 2 6 5\nf 4 3 7 8
";
const SCREEN: &str = "v -2 -2 0\nv 2 -2 0\nv 2 1 0\nv -2 1 0\nf 1 2 3 4\n";

/// Adds meshes, a door and reverb.
pub fn add_level(project: &mut Project, random: &mut Rng) {
    project.files = vec![("level.obj", MESH), ("screen.obj", SCREEN)];
    let [outside, inside] = [(); 2].map(|()| random.choice(["geometry", "geometry", "hall"]).unwrap());
    project.text += &format!(
        "[outside]\nreverb = '{outside}'\n\
         [[zone]]\nname = 'end'\nmin = [10, -2, -6]\nmax = [45, 2, 3]\nreverb = '{inside}'\n\
         portal = [{{ to = 'outside', at = [10, 0, 2], name = 'door' }}]\n\
         [[mesh]]\nfile = 'level.obj'\n\
         [[mesh]]\nname = 'screen'\nfile = 'screen.obj'\nat = [2, 0, -2]\n\
         [[wall]]\nname = 'door'\nmin = [9.9, -2, 0.9]\nmax = [10.1, 2, 3.1]\nmaterial = 'wood'\n"
    );
}

pub fn level_command(random: &mut Rng) -> String {
    match random.u8(..5) {
        0 => format!("open door {}", random.choice([0.0, 0.3, 1.0]).unwrap()),
        1 => format!("move screen at={},0,-2 over_s={}", random.i32(-9..9), random.u8(..2)),
        2 => format!("listener at={},0,1.5 over_s=1", random.i32(-12..20)),
        3 => format!("world diffraction={}", random.f32()),
        _ => format!("play s4 at={},0,-4 size={},1,1", random.i32(-20..20), random.u8(..30)),
    }
}
