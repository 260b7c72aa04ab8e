use bevy_math::{Quat, Vec3};
use bevy_mesh::{Indices, Mesh, Mesh3d, PrimitiveTopology};

use crate::game::*;

/// A hum 4 m ahead, and its level with no wall. The material `sheet` lets 20 dB less through.
fn game() -> (Game, f32) {
    let mut game = Game::with_sounds();
    game.app.init_asset::<Mesh>();
    game.write(
        "sheet.toml",
        "material = [{ name = 'sheet', absorption = [1, 1, 1], transmission_db = [-20, -20, -20] }]",
    );
    game.load("sheet.toml");
    game.spawn((SoundPlayer::new("hum"), AudioEmitter::default(), Transform::from_xyz(0.0, 0.0, -4.0)));
    let open = game.level();
    (game, open)
}

/// A square of 2 cm, which is stretched to 2 km so that nothing goes round it.
fn wall(game: &mut Game, topology: PrimitiveTopology) -> Entity {
    let corners = vec![[-0.01, -0.01, 0.0], [0.01, -0.01, 0.0], [0.01, 0.01, 0.0], [-0.01, 0.01, 0.0]];
    let mesh = Mesh::new(topology, Default::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_indices(Indices::U16(vec![0, 1, 2, 0, 2, 3]));
    let mesh = game.app.world_mut().resource_mut::<Assets<Mesh>>().add(mesh);
    let transform = Transform::from_xyz(0.0, 0.0, -2.0).with_scale(Vec3::new(1e5, 1e5, 1.0));
    game.spawn((AudioWall::new("sheet"), Mesh3d(mesh), transform))
}

fn settled_level(game: &mut Game) -> f32 {
    game.frame(1.5);
    game.level()
}

#[test]
fn a_stretched_mesh_takes_its_materials_share() {
    let (mut game, open) = game();
    let wall = wall(&mut game, PrimitiveTopology::TriangleList);
    assert_near(settled_level(&mut game), open / 10.0);
    game.entity(wall).despawn();
    assert_near(settled_level(&mut game), open);
    assert_eq!(game.errors(), [""; 0]);
}

#[test]
fn a_wall_follows_its_transform() {
    let (mut game, open) = game();
    let wall = wall(&mut game, PrimitiveTopology::TriangleList);
    game.frame(0.1);
    let mut entity = game.entity(wall);
    let mut transform = entity.get_mut::<Transform>().unwrap();
    transform.translation.x = 1.0;
    transform.rotation = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
    assert_near(settled_level(&mut game), open);
}

#[test]
fn a_wall_can_be_opened() {
    let (mut game, open) = game();
    let wall = wall(&mut game, PrimitiveTopology::TriangleList);
    game.frame(0.1);
    game.entity(wall).get_mut::<AudioWall>().unwrap().openness = 1.0;
    assert_near(settled_level(&mut game), open);
}

#[test]
fn a_mesh_of_lines_is_reported() {
    let (mut game, open) = game();
    let wall = wall(&mut game, PrimitiveTopology::LineList);
    assert_near(settled_level(&mut game), open);
    assert_eq!(game.log().errors.iter().map(|error| error.entity).collect::<Vec<_>>(), [Some(wall)]);
}
