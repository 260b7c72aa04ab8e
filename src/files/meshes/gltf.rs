//! glTF 2.0, as text or as a `.glb`.
//!
//! Only the triangles are read, and only those are checked. So a file's textures and extensions are no reason to refuse it.

use base64::Engine as _;
use glam::{DMat4, DQuat, DVec3, Mat4, Vec3};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Node, Root};
use tonegraph_acoustics::TriangleList;

use super::Fault;

const COMPRESSIONS: [&str; 3] = ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];
const GLB_HEADER_BYTES: u32 = 12;

/// `read_file` is given the path of each buffer that lies in a file of its own.
pub(super) fn read(
    bytes: &[u8],
    list: &mut TriangleList,
    mut read_file: impl FnMut(&str) -> Result<Vec<u8>, Fault>,
) -> Result<(), Fault> {
    let length = bytes.get(8..12).and_then(|length| length.try_into().ok()).map(u32::from_le_bytes);
    if bytes.starts_with(b"glTF") && length < Some(GLB_HEADER_BYTES) {
        return Err("it is cut short".into());
    }
    let gltf::Gltf { document, mut blob } = gltf::Gltf::from_slice_without_validation(bytes)?;
    let root = document.into_json();
    if let Some(extension) =
        root.extensions_required.iter().find(|extension| COMPRESSIONS.contains(&extension.as_str()))
    {
        return Err(format!("its triangles are compressed with `{extension}`; export it without").into());
    }
    let mut buffers = Vec::new();
    for buffer in &root.buffers {
        buffers.push(match buffer.uri.as_deref().map(|uri| (uri, uri.split_once(";base64,"))) {
            None => blob.take().unwrap_or_default(),
            Some((uri, Some((_, text)))) if uri.starts_with("data:") => {
                base64::engine::general_purpose::STANDARD.decode(text)?
            }
            Some((uri, _)) => read_file(&percent_encoding::percent_decode_str(uri).decode_utf8()?)?,
        });
    }
    Document { root, buffers }.add_to(list)
}

struct Document {
    root: Root,
    buffers: Vec<Vec<u8>>,
}

fn find<'a, T>(items: &'a [T], index: Index<T>, what: &str) -> Result<&'a T, Fault> {
    items.get(index.value()).ok_or_else(|| format!("it names {what} {index}, which it doesn't have").into())
}

impl Document {
    /// Adds its scene, with each mesh wherever a node puts it. A file with no scene gives each mesh once.
    fn add_to(&self, list: &mut TriangleList) -> Result<(), Fault> {
        let Root { scene, scenes, nodes, meshes, .. } = &self.root;
        if scenes.is_empty() {
            let mut primitives = meshes.iter().flat_map(|mesh| &mesh.primitives);
            return primitives.try_for_each(|primitive| self.add_primitive(primitive, DMat4::IDENTITY, list));
        }
        let roots = &find(scenes, scene.unwrap_or(Index::new(0)), "scene")?.nodes;
        let mut waiting: Vec<(Index<Node>, DMat4)> = roots.iter().map(|&root| (root, DMat4::IDENTITY)).collect();
        let mut is_seen = vec![false; nodes.len()];
        while let Some((index, above)) = waiting.pop() {
            let node = find(nodes, index, "node")?;
            if is_seen[index.value()] {
                return Err(format!("node {index} is in its scene twice").into());
            }
            is_seen[index.value()] = true;
            let transform = above * transform_of(node);
            waiting.extend(node.children.iter().flatten().map(|&child| (child, transform)));
            if let Some(mesh) = node.mesh {
                for primitive in &find(meshes, mesh, "mesh")?.primitives {
                    self.add_primitive(primitive, transform, list)?;
                }
            }
        }
        Ok(())
    }

    fn add_primitive(&self, primitive: &Primitive, transform: DMat4, list: &mut TriangleList) -> Result<(), Fault> {
        let Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) = primitive.mode else {
            return Ok(());
        };
        let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else { return Ok(()) };
        let positions = self.numbers(positions, Type::Vec3)?;
        let indices: Vec<u32> = match primitive.indices {
            Some(indices) => {
                let indices = self.numbers(indices, Type::Scalar)?;
                list.check_room(indices.count / 3)?;
                (0..indices.count).map(|element| indices.get(element, 0) as u32).collect()
            }
            None => (0..positions.count as u32).collect(),
        };
        let triangles: Vec<[u32; 3]> = match mode {
            Mode::Triangles => indices.as_chunks::<3>().0.to_vec(),
            Mode::TriangleStrip => indices.windows(3).map(|three| [three[0], three[1], three[2]]).collect(),
            _ => indices.windows(2).skip(1).map(|two| [indices[0], two[0], two[1]]).collect(),
        };
        list.check_room(triangles.len())?;

        // Many primitives can share one long list of vertices, so only those that are used are read.
        let corner = |&index: &u32| match (index as usize) < positions.count {
            true => Ok(transform
                .transform_point3(DVec3::from([0, 1, 2].map(|axis| positions.get(index as usize, axis))))
                .to_array()),
            false => Err(format!("a triangle names vertex {index}, and there are only {}", positions.count)),
        };
        let corners: Vec<[f64; 3]> = triangles.as_flattened().iter().map(corner).collect::<Result<_, _>>()?;
        let triangles: Vec<[u32; 3]> =
            (0..triangles.len() as u32).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner)).collect();
        let material =
            primitive.material.map(|material| find(&self.root.materials, material, "material")).transpose()?;
        Ok(list.add(material.and_then(|material| material.name.as_deref()).unwrap_or(""), &corners, &triangles)?)
    }

    fn numbers(&self, index: Index<Accessor>, kind: Type) -> Result<Numbers<'_>, Fault> {
        let accessor = find(&self.root.accessors, index, "accessor")?;
        let unreadable = |cause: &str| format!("accessor {index} {cause}");
        let (Valid(GenericComponentType(component)), true) = (accessor.component_type, accessor.type_ == Valid(kind))
        else {
            return Err(unreadable("has the wrong type").into());
        };
        let view = accessor
            .buffer_view
            .filter(|_| accessor.sparse.is_none())
            .ok_or_else(|| unreadable("is sparse; export it whole"))?;
        let view = find(&self.root.buffer_views, view, "buffer view")?;
        let buffer = self.buffers.get(view.buffer.value()).map_or(&[][..], Vec::as_slice);

        let element_bytes = component.size() * kind.multiplicity();
        let stride = view.byte_stride.map_or(element_bytes, |stride| stride.0.max(element_bytes));
        let start = view.byte_offset.unwrap_or_default().0.saturating_add(accessor.byte_offset.unwrap_or_default().0);
        let length = accessor
            .count
            .0
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride as u64).saturating_add(element_bytes as u64));
        if start.saturating_add(length) > buffer.len() as u64 {
            return Err(unreadable("runs past the end of its buffer").into());
        }
        Ok(Numbers {
            bytes: &buffer[start as usize..],
            count: accessor.count.0 as usize,
            stride,
            component,
            is_normalised: accessor.normalized,
        })
    }
}

fn transform_of(node: &Node) -> DMat4 {
    if let Some(matrix) = node.matrix {
        return Mat4::from_cols_array(&matrix).as_dmat4();
    }
    DMat4::from_scale_rotation_translation(
        node.scale.map_or(DVec3::ONE, |scale| Vec3::from(scale).as_dvec3()),
        node.rotation.map_or(DQuat::IDENTITY, |rotation| DQuat::from_array(rotation.0.map(f64::from))),
        node.translation.map_or(DVec3::ZERO, |translation| Vec3::from(translation).as_dvec3()),
    )
}

/// An accessor's elements, all of which lie in its buffer.
struct Numbers<'a> {
    bytes: &'a [u8],
    count: usize,
    stride: usize,
    component: ComponentType,
    is_normalised: bool,
}

impl Numbers<'_> {
    fn get(&self, element: usize, part: usize) -> f64 {
        let bytes = &self.bytes[element * self.stride + part * self.component.size()..];
        let (value, greatest): (f64, f64) = match self.component {
            ComponentType::I8 => ((bytes[0] as i8).into(), i8::MAX.into()),
            ComponentType::U8 => (bytes[0].into(), u8::MAX.into()),
            ComponentType::I16 => (i16::from_le_bytes([bytes[0], bytes[1]]).into(), i16::MAX.into()),
            ComponentType::U16 => (u16::from_le_bytes([bytes[0], bytes[1]]).into(), u16::MAX.into()),
            ComponentType::U32 => return u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            ComponentType::F32 => return f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        };
        if self.is_normalised { (value / greatest).max(-1.0) } else { value }
    }
}
