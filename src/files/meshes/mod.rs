//! Reads a level's triangles from OBJ and glTF files.

mod gltf;
mod obj;

use std::path::{Path, PathBuf};

use tonegraph_acoustics::{TriangleList, Triangles};

use crate::Error;
use crate::assets::Mounts;

type Fault = Box<dyn std::error::Error>;

/// Reads an OBJ or glTF file, and builds its ray tree. Its materials' names are kept.
pub fn load_triangles(path: impl AsRef<Path>) -> Result<Triangles, Error> {
    read_triangles(path.as_ref(), &Mounts::default(), &mut Vec::new())
}

/// Adds each file that it tries to read to `files`, since a glTF file's vertices may lie in others.
pub(crate) fn read_triangles(path: &Path, mounts: &Mounts, files: &mut Vec<PathBuf>) -> Result<Triangles, Error> {
    files.push(path.into());
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if !["obj", "gltf", "glb"].iter().any(|known| extension == *known) {
        return Err(Error::file(path, "a mesh must be an `.obj`, `.gltf` or `.glb` file"));
    }
    let bytes = mounts.bytes(path)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let mut list = TriangleList::new();
    let outcome = if extension == "obj" {
        obj::read(bytes, &mut list)
    } else {
        gltf::read(bytes, &mut list, |written| {
            let other = mounts.resolve(&path.with_file_name(""), written)?;
            files.push(other.clone());
            Ok(mounts.bytes(&other)?)
        })
    };
    outcome.and_then(|()| Ok(list.build()?)).map_err(|fault| Error::file(path, fault))
}
