//! Random scripts, which use plays, music, lines, the mixer and the world at once.

use fastrand::Rng;

use super::level::{add_level, level_command};
use super::sounds::{Demands, Project, chord, pitch};
use crate::support::clip;

pub const DURATION_S: f64 = 4.0;
const SOUNDS: usize = 6;
/// The first sounds are also the playlists' tracks.
const TRACKS: usize = 3;
const BUSES: [&str; 5] = ["sfx", "inner", "music", "dialogue", "master"];

pub fn scripted_project(random: &mut Rng) -> Project {
    let max_voices = random.choice([3, 8, 64]).unwrap();
    let mut project = Project::new(random, &format!("max_voices = {max_voices}"));
    project.text += "[[level]]\nname = 'a'\n[[level]]\nname = 'b'\n[[parameter]]\nname = 'speed'\ninitial = 1\n";
    for index in 0..SOUNDS {
        let keys = [
            "",
            "max_instances = 1",
            "cooldown_ms = 200",
            "requeue = true",
            "expire_ms = 200",
            "random_start = true",
            "curve = [{ parameter = 'distance', target = 'gain_db', points = [[0, 0], [40, -12]] }]",
            "fade_in_ms = 80\nfade_out_ms = 120",
            "max_distance_m = 20\nspatial = true",
            "curve = [{ parameter = 'speed', target = 'pitch', points = [[0.5, 0.5], [2, 2]] }]",
        ];
        let demands = Demands { is_long: index < TRACKS, ..Demands::default() };
        project.add_family(&format!("s{index}"), random.choice(keys).unwrap(), demands, random);
    }
    for state in ["calm", "fight"] {
        project.text += &playlist(state, random);
    }

    project.add_scattered("birds", random);
    let fill = project.add_clip(clip(chord(44_100, random.usize(5000..20_000), random)));
    project.text += &format!("[[sound]]\nname = 'fill'\nclips = [{fill}]\nstream = STREAM\n");
    if random.bool() {
        project.text += &transition(random);
    }
    let mut plays = 0;
    let mut times: Vec<_> = (0..random.usize(5..80)).map(|_| random.f64() * DURATION_S).collect();
    times.sort_by(f64::total_cmp);
    let mut lines: Vec<_> = times.iter().map(|time| format!("{time} {}", command(&mut plays, random))).collect();
    if random.u8(..3) == 0 {
        let saved_s = 2.0 * random.f64();
        lines.push(format!("{saved_s} checkpoint here"));
        lines.push(format!("{} restore here", saved_s + 0.3 + random.f64()));
    }
    if random.u8(..3) == 0 {
        add_level(&mut project, random);
        lines.extend(
            (0..random.usize(..12)).map(|_| format!("{} {}", random.f64() * DURATION_S, level_command(random))),
        );
    }
    project.text += &format!("[scene]\nduration_s = {DURATION_S}\nscript = '''\n{}\n'''\n", lines.join("\n"));
    project
}

fn transition(random: &mut Rng) -> String {
    let keys = [
        format!("to = '{}'", random.choice(["*", "fight"]).unwrap()),
        format!("switch = '{}'", random.choice(["now", "beat", "bar", "marker"]).unwrap()),
        random.choice(["", "via = 'fill'", "same_position = true"]).unwrap().into(),
        random.choice(["", "fade_out_ms = 300\nfade_in_ms = 0", "fade_in_ms = 100"]).unwrap().into(),
    ];
    format!("[[transition]]\n{}\n", keys.join("\n"))
}

fn track(random: &mut Rng) -> String {
    let keys = ["", "", ", pickup_beats = 1", ", changes = [{ bar = 2, bpm = 350 }]", ", min_play_s = 0.5"];
    format!("{{ sound = 's{}'{} }}", random.usize(..TRACKS), random.choice(keys).unwrap())
}

fn playlist(state: &str, random: &mut Rng) -> String {
    let tracks: Vec<_> = (0..random.u8(1..4)).map(|_| track(random)).collect();
    let keys = [
        format!("name = '{state}'\nstate = '{state}'\ntracks = [{}]", tracks.join(", ")),
        format!("bpm = {}\nloop = {}", random.u32(200..600), random.u8(..4) > 0),
        format!("crossfade_ms = {}", random.choice([0, 0, 30, 400]).unwrap()),
        format!("switch = '{}'", random.choice(["now", "beat", "bar", "end"]).unwrap()),
        format!("reentry = '{}'", random.choice(["restart", "resume"]).unwrap()),
    ];
    format!("[[playlist]]\n{}\n", keys.join("\n"))
}

/// `plays` counts the handles so far, which are `v0` and on.
fn command(plays: &mut usize, random: &mut Rng) -> String {
    let verb = match random.u8(..10) {
        0..3 => "play",
        3 => "say",
        4 if random.bool() => "stinger",
        5..8 if *plays > 0 => return command_on(random.usize(plays.saturating_sub(4)..*plays), random),
        _ => return general_command(random),
    };
    let options = match random.u8(..6) {
        0 => format!("at={},0,-3", random.i32(-30..30)),
        1 => format!("start_s={}", random.f32() / 2.0),
        2 => "bus=inner fade_ms=50".into(),
        3 if verb == "say" => format!("priority={}", random.choice(["low", "high", "critical"]).unwrap()),
        4 => format!("tempo={}", pitch(random)),
        5 if verb == "play" => random.choice(["", "on=beat", "loop=true", "priority=200"]).unwrap().into(),
        _ => String::new(),
    };
    *plays += 1;
    let is_scattered = verb == "play" && random.u8(..6) == 0;
    let sound = if is_scattered { "birds".into() } else { format!("s{}", random.usize(..SOUNDS)) };
    format!("{verb} {sound} as=v{} pitch={} {options}", *plays - 1, pitch(random))
}

fn command_on(play: usize, random: &mut Rng) -> String {
    match random.u8(..9) {
        0 => format!("stop v{play}"),
        1 => format!("stop v{play} fade_ms={}", random.u32(..400)),
        2 => format!("pause v{play}"),
        3 => format!("resume v{play}"),
        4 => format!("seek v{play} {}", random.f32()),
        5 => format!("route v{play} {}", random.choice(BUSES).unwrap()),
        6 => format!("set v{play} pitch={} over_s=0.2", pitch(random)),
        7 => format!("set v{play} tempo={} over_s=0.1", pitch(random)),
        _ => format!("set v{play} gain_db=-9 over_s=0.2"),
    }
}

fn general_command(random: &mut Rng) -> String {
    match random.u8(..18) {
        0..4 => format!("state {}", random.choice(["calm", "fight", "calm", "fight", "none"]).unwrap()),
        4 | 5 => format!("music {}", random.choice(["next", "next", "stop", "pause", "resume", "auto"]).unwrap()),
        6 => format!("pause bus/{}", random.choice(BUSES).unwrap()),
        7 | 8 => format!("resume bus/{}", random.choice(BUSES).unwrap()),
        9 => format!("level {}", random.choice(["a", "b"]).unwrap()),
        10 => format!("param speed {}", pitch(random)),
        11 => format!("listener at={},0,0", random.i32(-40..40)),
        12 => format!("voices {}", random.usize(1..9)),
        13 | 14 => format!("speed {} {} over_s={}", random.choice(BUSES).unwrap(), pitch(random), random.u8(..2)),
        15 => format!("stop {}", random.choice(["bus/sfx", "bus/music", "sound/s0", "sound/s4"]).unwrap()),
        16 => format!("flush {}", random.choice(BUSES).unwrap()),
        _ => "stop all".into(),
    }
}
