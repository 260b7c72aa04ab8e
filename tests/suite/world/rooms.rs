//! Off the walls: echoes, rooms, and the rooms next door.

use super::geometry::*;
use super::*;

const HALL: &str = "[[zone]]; name = 'hall'; min = [-9, -9, -9]; max = [9, 9, 9]; reverb = 'hall';";

fn material(absorption: [f64; 3], scattering: f64) -> String {
    format!(
        "[[material]]; name = 'lead'; absorption = {absorption:?}; scattering = {scattering}; transmission_db = [-inf, -inf, -inf];"
    )
}

fn eyring_s([x, y, z]: [f64; 3], absorption: f64) -> f64 {
    0.161 * x * y * z / (2.0 * (x * y + y * z + z * x) * -libm::log(1.0 - absorption))
}

fn decay_at(heard: &Clip, from_s: f64, hz: f64) -> f64 {
    decay_s(&octave(&heard.channel(0)[(from_s * 48_000.0) as usize..], hz))
}

fn power_db(heard: &Clip, channel: usize, from_s: f64, to_s: f64) -> f64 {
    db(rms(span(heard.channel(channel), from_s, to_s)))
}

#[test]
fn a_rooms_decay_is_eyrings() {
    for (size, absorption) in
        [([8.0, 3.0, 6.0], 0.15), ([20.0, 8.0, 12.0], 0.1), ([3.0, 2.5, 3.0], 0.1), ([30.0, 10.0, 20.0], 0.4)]
    {
        let room = box_faces(size.map(|side| -0.4 * side), size.map(|side| 0.6 * side));
        let tables = format!("{}{MESH}{MEASURED}", material([absorption; 3], 0.5));
        let expected_s = eyring_s(size, absorption);
        let heard = render_in(&room, MONO, BURST, &tables, "0.1 play a at=0.5,0,-1", 0.4 + 1.2 * expected_s);
        assert_near(decay_at(&heard, 0.25, 1000.0) / expected_s, 1.0, 0.15);
    }
}

#[test]
fn each_band_has_the_decay_of_its_own_absorption() {
    let size = [10.0, 4.0, 8.0];
    let absorptions = [0.1, 0.13, 0.2];
    let tables = format!("{}{MESH}{MEASURED}", material(absorptions, 0.5));
    let heard =
        render_in(&box_faces([-5.0, -2.0, -4.0], [5.0, 2.0, 4.0]), MONO, BURST, &tables, "0.1 play a at=0,0,-1", 2.5);
    for (hz, absorption) in [250.0, 1000.0, 4000.0].into_iter().zip(absorptions) {
        assert_near(decay_at(&heard, 0.25, hz) / eyring_s(size, absorption), 1.0, 0.2);
    }
}

/// Where the burst is strongest in a stretch, and its gain there.
fn find_burst(samples: &[f32], from_s: f64, to_s: f64) -> (f64, f64) {
    let burst = noise(2400, 2);
    let gain = |start: usize| {
        let product: f64 = burst.iter().zip(&samples[start..]).map(|(a, b)| f64::from(a * b)).sum();
        product / (rms(&burst) * rms(&burst) * burst.len() as f64)
    };
    let starts = (from_s * 48_000.0) as usize..(to_s * 48_000.0) as usize;
    starts.map(|start| (start as f64 / 48_000.0, gain(start))).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

#[test]
fn a_cliff_gives_an_echo_from_its_side_on_time_after_the_sound_has_ended() {
    let cliff = [rectangle([30.0, -40.0, -40.0], [30.0, 40.0, 40.0])];
    let tables = format!("{}{MESH}{MEASURED}", material([0.19; 3], 0.0));
    let heard = render_in(&cliff, "", BURST, &tables, "0.1 play a at=1,0,0", 0.5);
    let (time_s, gain) = find_burst(heard.channel(1), 0.2, 0.35);
    assert_near(time_s, 0.1 + 58.0 / 343.0, 1.0 / 48_000.0);
    assert_near(db(gain), db(0.9 / 59.0), 0.1);
    assert_below(peak(heard.channel(0)), 1e-4);

    let on_headphones = render_in(&cliff, HEADPHONES, BURST, &tables, "0.1 play a at=-1,0,0", 0.5);
    assert!(power_db(&on_headphones, 1, 0.28, 0.32) > power_db(&on_headphones, 0, 0.28, 0.32) + 6.0);
}

#[test]
fn every_shot_of_a_burst_has_its_echo() {
    let cliff = [rectangle([-200.0, -200.0, -80.0], [200.0, 200.0, -80.0])];
    let script: String = (0..20).map(|shot| format!("{} play a at=0,0,-1;", 0.1 + 0.06 * f64::from(shot))).collect();
    let tables = format!("{}{MESH}{MEASURED}", material([0.0; 3], 0.0));
    let keys = format!("{BURST}; max_distance_m = 500");
    let [with, without] = [&*tables, ""].map(|tables| render_in(&cliff, MONO, &keys, tables, &script, 2.0));
    let echoes: Vec<f32> = with.channel(0).iter().zip(without.channel(0)).map(|(a, b)| a - b).collect();
    let delay = (158.0f64 / 343.0 * 48_000.0).round() as usize;
    let expected: Vec<f32> = without.channel(0)[..echoes.len() - delay].iter().map(|sample| sample / 159.0).collect();
    assert_below(largest_difference(&echoes[delay..], &expected), 1e-5);
}

#[test]
fn the_floor_does_not_comb_a_sound() {
    let floor = [rectangle([-99.0, -1.0, -99.0], [99.0, -1.0, 99.0])];
    let heard = render_in(
        &floor,
        MONO,
        BANDS,
        &format!("{}{MESH}{MEASURED}", material([0.0; 3], 0.0)),
        "0 play a at=0,0,-10",
        0.3,
    );
    assert_bands(band_gains_db(&heard, 0.3), [-20.0; 3], 0.01);
}

#[test]
fn echoes_follow_a_walk_without_a_click() {
    let tables = format!("{}{MESH}{MEASURED}", material([0.3; 3], 0.0));
    let script = "0 play a at=3,0,-9 fade_ms=50;0 listener at=-2.5,0,1;0.2 listener at=-2.5,0,-18 facing=1,0,0 over_s=6;5 stop all";
    for engine in ["", HEADPHONES] {
        assert_smooth(&render_in(&two_rooms(), engine, TONE, &tables, script, 6.0));
    }
}

#[test]
fn a_shot_rings_in_its_own_room_which_is_heard_through_the_doorway() {
    let tables = format!("{}{MESH}{MEASURED}{DOOR}", material([0.15; 3], 0.5));
    let script = "0 open door;0 listener at=1,0,-3;0.1 play a at=5,0,-14";
    let heard = render_in(&two_rooms(), "", BURST, &tables, script, 3.0);
    assert_near(decay_at(&heard, 0.5, 1000.0) / eyring_s([20.0, 7.5, 16.0], 0.15), 1.0, 0.2);
    assert!(power_db(&heard, 0, 0.6, 1.2) > power_db(&heard, 1, 0.6, 1.2) + 3.0);

    let shut = render_in(&two_rooms(), "", BURST, &tables, &format!("{script};0.5 close door"), 1.2);
    assert_below(power_db(&shut, 0, 0.9, 1.2), power_db(&heard, 0, 0.9, 1.2) - 30.0);
}

fn zones_next_door() -> String {
    let portal = |to: &str| format!("[[zone.portal]]; name = 'door'; to = '{to}'; at = [-2.5, 0, -4]; radius_m = 1;");
    format!(
        "[[zone]]; name = 'near'; min = [-4, -2, -4]; max = [4, 2, 2];{}\
         [[zone]]; name = 'far'; min = [-10, -2, -20]; max = [10, 6, -4]; reverb = 'hall';{}",
        portal("far"),
        portal("near")
    )
}

#[test]
fn a_zone_is_heard_through_its_portal_as_far_as_that_is_open() {
    let heard_with = |more: &str| {
        render("", BURST, &zones_next_door(), &format!("0 listener at=1,0,-3;0.1 play a at=5,0,-14;{more}"), 4.0)
    };
    let open = heard_with("");
    assert_near(decay_at(&open, 0.3, 1000.0), 2.8, 0.4);
    assert!(power_db(&open, 0, 0.4, 1.0) > power_db(&open, 1, 0.4, 1.0) + 3.0);
    assert_near(power_db(&heard_with("0 open door 0.25"), 0, 0.4, 1.0), power_db(&open, 0, 0.4, 1.0) - 6.0, 0.1);
    assert_eq!(peak(span(heard_with("0 close door").channel(0), 0.3, 1.0)), 0.0);
    assert_eq!(peak(span(heard_with("0.3 flush sfx").channel(0), 0.5, 1.0)), 0.0);
}

#[test]
fn a_zone_that_has_no_portals_is_heard_through_the_meshs_doorway() {
    let tables =
        format!("{LEAD}{MESH}{DOOR}[[zone]]; name = 'far'; min = [-10, -2, -20]; max = [10, 6, -4]; reverb = 'hall'");
    let heard_with = |more: &str| {
        render_in(&two_rooms(), "", BURST, &tables, &format!("{more};0 listener at=1,0,-3;0.1 play a at=5,0,-14"), 1.0)
    };
    let open = heard_with("0 open door");
    assert!(power_db(&open, 0, 0.4, 1.0) > (power_db(&open, 1, 0.4, 1.0) + 3.0).max(-80.0));
    assert_eq!(peak(heard_with("").channel(0)), 0.0);
}

#[test]
fn a_buses_filters_shape_its_feed_to_every_room() {
    let filter = "[[bus]]; name = 'sfx'; effects = [{ kind = 'lowpass', cutoff_hz = 20000 }];";
    for (zones, play) in [(HALL.into(), "0 play a at=0,0,-2"), (zones_next_door(), "0 play a at=5,0,-14")] {
        let tail_db = |set: &str| {
            let script = format!("{set};{}", play.replacen('0', "0.1", 1));
            db(rms(&octave(
                span(render(MONO, BURST, &format!("{filter}{zones}"), &script, 1.0).channel(0), 0.3, 1.0),
                4000.0,
            )))
        };
        assert_near(tail_db("0 set bus/sfx/effect/lowpass cutoff_hz=400") - tail_db(""), -39.0, 3.0);
    }
}

#[test]
fn a_direct_sound_rings_only_if_it_asks_to_and_stays_as_it_was() {
    let heard_with =
        |keys: &str| render("", &format!("clips = ['stereo']; loop = false; {keys}"), HALL, "0.1 play a", 1.5);
    let [dry, wet, fainter] = ["", "reverb_db = 0", "reverb_db = -6"].map(heard_with);
    assert_eq!(peak(span(dry.channel(0), 1.2, 1.5)), 0.0);
    assert_near(power_db(&wet, 0, 1.2, 1.5) - power_db(&fainter, 0, 1.2, 1.5), 6.0, 0.01);
    for channel in 0..2 {
        assert_eq!(span(wet.channel(channel), 0.1, 0.12), span(dry.channel(channel), 0.1, 0.12));
    }
}

#[test]
fn each_player_hears_the_tone_and_the_room_that_it_is_in() {
    let pool = "[[zone]]; name = 'pool'; min = [-9, -9, -9]; max = [9, -1, 9]; underwater = true;";
    let treble_db = |first: &str, second: &str, at: &str| {
        let script = format!("0 listener p1 at={first};0 listener p2 at={second};0 play a at={at}");
        gain_db(&render(MONO, "clips = ['4000hz']", pool, &script, 0.3), 0, 4000.0, 0.3)
    };
    assert_near(treble_db("0,-5,0", "500,0,0", "500,0,-1"), 0.0, 0.01);
    assert_below(treble_db("500,0,0", "0,-5,0", "0,-5,-1"), -20.0);

    let tail_db = |first: &str, second: &str, at: &str| {
        let script = format!("0 listener p1 at={first};0 listener p2 at={second};0.1 play a at={at}");
        power_db(&render(MONO, BURST, HALL, &script, 1.0), 0, 0.3, 1.0)
    };
    assert_near(tail_db("500,0,0", "0,0,0", "0,0,-1"), tail_db("0,0,0", "500,0,0", "0,0,-1"), 0.1);
    assert_eq!(tail_db("0,0,0", "500,0,0", "500,0,-1"), f64::NEG_INFINITY);
}

#[test]
fn a_measured_rooms_reverb_is_6_db_below_what_diffuse_field_theory_gives() {
    for (size, absorption) in
        [([8.0, 3.0, 6.0], 0.3), ([20.0, 8.0, 12.0], 0.1), ([20.0, 8.0, 12.0], 0.4), ([40.0, 15.0, 30.0], 0.2)]
    {
        let room = box_faces(size.map(|side| -0.5 * side), size.map(|side| 0.5 * side));
        let tables = format!("{}{MESH}{MEASURED}", material([absorption; 3], 1.0));
        let [wet, dry] =
            [&*tables, ""].map(|tables| render_in(&room, MONO, BURST, tables, "0.1 play a at=0,0,-1", 3.0));
        let reverb: Vec<f32> = wet.channel(0).iter().zip(dry.channel(0)).map(|(a, b)| a - b).collect();
        let [x, y, z] = size;
        let theory = 16.0 * std::f64::consts::PI * (1.0 - absorption) / (2.0 * (x * y + y * z + z * x) * absorption);

        assert_near(
            db(rms(&octave(&reverb, 1000.0)) / rms(&octave(dry.channel(0), 1000.0))),
            db(theory) / 2.0 - 6.0,
            2.5,
        );
    }
}
