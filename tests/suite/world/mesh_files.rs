//! OBJ and glTF files, as tools save them.

use base64::Engine as _;
use serde_json::{Value, json};
use tonegraph::PackOptions;

use super::geometry::*;
use super::*;

const BEHIND: &str = "0 play a at=0,0,-10";
const WALL: Quad = [[-300.0, -300.0, -5.0], [300.0, -300.0, -5.0], [300.0, 300.0, -5.0], [-300.0, 300.0, -5.0]];
const BRICK_DB: f64 = -26.0;

fn load(name: &str, content: impl Into<Vec<u8>>, tables: &str) -> Result<Scene, tonegraph::Error> {
    let loader = Loader::new().embed(name, content.into()).embed("the data.bin", buffer());
    project_beside(loader, MONO, BANDS, &format!("[[mesh]]; file = '{name}'; {tables}"), BEHIND)
}

/// At 1 kHz.
fn through_db(name: &str, content: impl Into<Vec<u8>>, tables: &str) -> f64 {
    gain_db(&load(name, content, tables).unwrap().offline().unwrap().render(0.3).unwrap(), 0, 1000.0, 0.3) + 20.0
}

#[test]
fn an_obj_file_reads_the_same_however_it_was_saved() {
    let plain = format!("usemtl Brick\n{}", obj(&[WALL]));
    let with_more =
        plain.replace("f 1 2 3 4", "vt 0 0\nvn 0 0 1\ns off\ng wall\nf 1/1/1 2/1/1 3/1/1 4/1/1\nl 1 2\nf 1 1 2");
    let variants = [
        plain.clone().into_bytes(),
        format!("\u{feff}mtllib missing.mtl\n{plain}").replace('\n', "\r\n").into_bytes(),
        with_more.into_bytes(),
        plain.replace("f 1 2 3 4", "f -1 -2 -3 -4").into_bytes(),
        plain.replace(' ', "\t").into_bytes(),
        [b"# caf\xe9\n", plain.as_bytes()].concat(),
    ];
    for content in variants {
        assert_near(through_db("LEVEL.OBJ", content, ""), BRICK_DB, 0.1);
    }
}

#[test]
fn a_face_with_a_doorway_in_it_keeps_the_doorway() {
    let corners = [[-300, 300], [-300, -300], [-1, -300], [-1, 1], [1, 1], [1, -300], [300, -300], [300, 300]];
    let vertices: String = corners.iter().map(|[x, y]| format!("v {x} {y} -5\n")).collect();
    assert_near(through_db("level.obj", format!("{vertices}f 1 2 3 4 5 6 7 8\n"), ""), 0.0, 0.01);
}

#[test]
fn a_faces_material_is_found_by_the_map_then_by_its_name_and_then_by_the_mesh() {
    let own = "[[material]]; name = 'gauze'; transmission_db = [-2, -2, -2]";
    for (name, keys, expected_db) in [
        ("M_OldBricks.001", "", BRICK_DB),
        ("Brick_Gauze", "", -2.0),
        ("Material.003", "", -21.0),
        ("Material.003", "material = 'wood'", -13.0),
        ("Brick", "material = 'wood'", BRICK_DB),
        ("Brick", "materials = { Brick = 'glass' }", -16.0),
    ] {
        assert_near(
            through_db("level.obj", format!("usemtl {name}\n{}", obj(&[WALL])), &format!("{keys};{own}")),
            expected_db,
            0.3,
        );
    }
}

/// A square of side 2 in the plane x = 0, and then its two triangles.
fn buffer() -> Vec<u8> {
    let corners: [f32; 12] = [0.0, -1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 1.0, 1.0, 0.0, -1.0, 1.0];
    corners
        .into_iter()
        .flat_map(f32::to_le_bytes)
        .chain([0u16, 1, 2, 0, 2, 3].into_iter().flat_map(u16::to_le_bytes))
        .collect()
}

/// Its nodes turn, scale and move that square into the [`WALL`].
fn gltf(uri: Option<&str>) -> Value {
    let turn = 0.5f64.sqrt();
    json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": ["KHR_texture_transform"],
        "extensionsRequired": ["KHR_texture_transform"],
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "translation": [0, 0, -5], "children": [1] }, { "mesh": 0, "rotation": [0, turn, 0, turn], "scale": [1, 300, 300] }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1, "material": 0 }] }],
        "materials": [{ "name": "Brick wall" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 6, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 60 }],
        "buffers": [uri.map_or(json!({ "byteLength": 60 }), |uri| json!({ "byteLength": 60, "uri": uri }))],
    })
}

fn glb() -> Vec<u8> {
    let mut text = gltf(None).to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    [
        &b"glTF"[..],
        &length(2),
        &length(28 + text.len() + 60),
        &length(text.len()),
        b"JSON",
        &text,
        &length(60),
        b"BIN\0",
        &buffer(),
    ]
    .concat()
}

#[test]
fn a_gltf_file_is_read_in_each_of_its_forms() {
    let embedded =
        format!("data:application/octet-stream;base64,{}", base64::engine::general_purpose::STANDARD.encode(buffer()));
    let mut fan = gltf(Some(&embedded));
    fan["meshes"][0]["primitives"][0] = json!({ "attributes": { "POSITION": 0 }, "mode": 6, "material": 0 });
    for document in [gltf(Some(&embedded)), gltf(Some("the%20data.bin")), fan] {
        assert_near(through_db("level.gltf", document.to_string(), ""), BRICK_DB, 0.1);
    }
    assert_near(through_db("level.glb", glb(), ""), BRICK_DB, 0.1);
}

#[test]
fn a_bad_mesh_is_refused_at_its_line_with_the_cause() {
    let changed = |pointer: &str, value: Value| {
        let mut document = gltf(Some("the data.bin"));
        *document.pointer_mut(pointer).unwrap() = value;
        document.to_string()
    };
    let wall = obj(&[WALL]);
    for (name, content, tables, cause) in [
        ("level.fbx", wall.clone(), "", "must be an `.obj`, `.gltf` or `.glb` file"),
        ("level.obj", "v 0 0 0\n".into(), "", "it has no triangles"),
        ("level.obj", wall.replace("f 1", "f 9"), "", "out of bounds"),
        ("level.obj", wall.replace("v 300 300", "v nan 300"), "", "each coordinate must be"),
        ("level.obj", wall.clone(), "material = 'brik'", "did you mean `brick`"),
        (
            "level.obj",
            wall.clone(),
            "materials = { floor = 'brick' }",
            "none of its faces has a material named `floor`",
        ),
        ("level.obj", wall.clone(), "scale = 0", "`scale`"),
        ("level.obj", wall, "[[material]]; name = 'm'; absorption = [0, 2, 0]", "`absorption`"),
        ("level.gltf", changed("/accessors/0/count", json!(1u64 << 62)), "", "runs past the end of its buffer"),
        ("level.gltf", changed("/nodes/0/children", json!([0])), "", "node 0 is in its scene twice"),
        ("level.gltf", changed("/buffers/0/uri", json!("gone.bin")), "", "gone.bin"),
        ("level.gltf", changed("/extensionsRequired/0", json!("KHR_draco_mesh_compression")), "", "export it without"),
    ] {
        let message = load(name, content, tables).unwrap_err().to_string();
        assert!(message.starts_with("scene.toml:") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_damaged_mesh_never_panics() {
    let random = &mut fastrand::Rng::with_seed(1);
    for (name, whole) in [("level.glb", glb()), ("level.obj", obj(&two_rooms()).into_bytes())] {
        let mut loaded = 0;
        for _ in 0..400 {
            let mut bytes = whole.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                bytes[at] =
                    if bytes[at].is_ascii_digit() { random.choice(*b"0123456789e-").unwrap() } else { random.u8(..) };
            }
            if let Ok(scene) = load(name, bytes, MEASURED) {
                assert!(hear(&mut scene.offline().unwrap(), 0.02).iter().all(|sample| sample.is_finite()));
                loaded += 1;
            }
        }
        assert!(loaded > 0);
    }
}

#[test]
fn a_mesh_is_packed_and_reloaded_with_its_scene() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &[u8]| std::fs::write(folder.path().join(name), content).unwrap();
    write("a.wav", &wav_bytes(&clip(tone(1000.0, 1.0, 0.25))));
    write("level.gltf", gltf(Some("the%20data.bin")).to_string().as_bytes());
    write("the data.bin", &buffer());
    write(
        "scene.toml",
        b"engine = { output = 'mono', limiter = false }\nmesh = [{ file = 'level.gltf' }]\nscene = { script = '0 play a at=0,0,-10' }\n\
          sound = [{ name = 'a', clips = ['a.wav'], loop = true, air_absorption = 0 }]",
    );
    let through_db = |engine: &mut Offline| gain_db(&engine.render(0.4).unwrap(), 0, 1000.0, 0.4) + 20.0;
    let scene = Scene::load(folder.path().join("scene.toml")).unwrap();
    let elsewhere = tempfile::tempdir().unwrap();
    scene.pack(elsewhere.path().join("game.bank"), PackOptions::new()).unwrap();
    assert_near(
        through_db(&mut Scene::load(elsewhere.path().join("game.bank")).unwrap().offline().unwrap()),
        BRICK_DB,
        0.1,
    );

    let mut engine = scene.offline().unwrap();
    let mut watcher = tonegraph::Watcher::new(Loader::new(), scene);
    assert_near(through_db(&mut engine), BRICK_DB, 0.1);
    write("level.gltf", gltf(Some("the%20data.bin")).to_string().replace("Brick wall", "Wood").as_bytes());
    assert!(watcher.poll(&mut engine).is_none());
    watcher.poll(&mut engine).unwrap().unwrap();
    assert_near(through_db(&mut engine), -13.0, 0.1);
}
