//! Wavefront OBJ.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::io::{BufReader, Read};

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use tonegraph_acoustics::TriangleList;

use super::Fault;

/// Cutting a face into triangles takes a time that grows with the square of its corners.
const MOST_CORNERS: usize = 10_000;

pub(super) fn read(bytes: &[u8], list: &mut TriangleList) -> Result<(), Fault> {
    if bytes.contains(&0) {
        return Err("it is not UTF-8 text; save it as UTF-8".into());
    }
    let text = String::from_utf8_lossy(bytes).replace('\t', " ");
    list.check_room(text.lines().filter(|line| line.starts_with("f ")).count())?;

    // Only the materials' names matter, so their own file need not be there. The parser keeps a name only if it has been loaded.
    let names: BTreeSet<&str> =
        text.lines().filter_map(|line| line.trim_start().strip_prefix("usemtl ")).map(str::trim).collect();
    let names = Cell::new(names);
    let load_materials = |_: &std::path::Path| {
        let names = names.take();
        let materials = names.iter().map(|&name| tobj::Material { name: name.into(), ..Default::default() });
        let numbers: HashMap<String, usize> =
            names.iter().enumerate().map(|(number, &name)| (name.into(), number)).collect();
        Ok((materials.collect(), numbers))
    };
    let options = tobj::LoadOptions { ignore_lines: true, ignore_points: true, ..Default::default() };
    let mut reader = BufReader::new(b"mtllib names\n".chain(text.as_bytes()));
    let (models, materials) = tobj::load_obj_buf(&mut reader, &options, load_materials)?;
    let materials = materials?;

    for tobj::Model { mesh, .. } in models.into_iter().filter(|model| !model.mesh.indices.is_empty()) {
        let vertices = mesh.positions.as_chunks::<3>().0;
        let material = mesh.material_id.and_then(|number| materials.get(number)).map_or("", |material| &material.name);
        list.add(material, vertices, &triangles_of(&mesh, vertices)?)?;
    }
    Ok(())
}

/// A face may be concave, as a wall with a doorway is, so a fan would not do.
fn triangles_of(mesh: &tobj::Mesh, vertices: &[[f64; 3]]) -> Result<Vec<[u32; 3]>, Fault> {
    if mesh.face_arities.is_empty() {
        return Ok(mesh.indices.as_chunks::<3>().0.to_vec());
    }
    let mut triangles = Vec::new();
    let mut cutter = Earcut::new();
    let mut flat = Vec::new();
    let mut cuts: Vec<u32> = Vec::new();
    let mut rest = &mesh.indices[..];
    for &corners in &mesh.face_arities {
        let Some((face, later)) = rest.split_at_checked(corners as usize) else { break };
        rest = later;
        if face.len() > MOST_CORNERS {
            return Err(format!("a face has more than {MOST_CORNERS} corners").into());
        }
        // About its first corner, so that a far origin costs no precision.
        let corner =
            |&index: &u32| [0, 1, 2].map(|axis| vertices[index as usize][axis] - vertices[face[0] as usize][axis]);
        let points: Vec<[f64; 3]> = face.iter().map(corner).collect();
        if face.len() > 3
            && points.as_flattened().iter().all(|value| value.abs() < 1e10)
            && project3d_to_2d(&points, points.len(), &mut flat)
        {
            cutter.earcut(flat.iter().copied(), &[], &mut cuts);
            triangles.extend(cuts.as_chunks::<3>().0.iter().map(|cut| cut.map(|corner| face[corner as usize])));
        } else {
            triangles.extend((2..face.len()).map(|corner| [face[0], face[corner - 1], face[corner]]));
        }
    }
    Ok(triangles)
}
