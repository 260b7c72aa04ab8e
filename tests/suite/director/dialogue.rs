use proptest::prelude::*;

use super::*;

#[test]
fn queued_lines_follow_with_no_gap_and_the_music_does_not_pump() {
    let mut engine = steady_project(
        "duck = [{ name = 'd', trigger = 'dialogue', target = 'music', gain_db = -20, attack_ms = 0 }]
        sound = [{ name = 'song', bus = 'music', clips = ['1@99'], loop = true }, { name = 'a', clips = ['2@12800'] }, { name = 'b', clips = ['4@5001'] }]",
    );
    run(&mut engine, "play song; say a; say b; say a");
    let out = hear(&mut engine, 0.7);
    for (frames, level) in [(1000..12_800, 2.1), (12_800..17_801, 4.1), (17_801..30_601, 2.1)] {
        for &sample in out[frames].iter() {
            assert_near(sample, level, 0.002);
        }
    }
}

#[test]
fn a_line_that_is_skipped_or_paused_holds_up_the_next_accordingly() {
    let mut engine =
        steady_project("sound = [{ name = 'a', clips = ['1@24000'] }, { name = 'b', clips = ['2@9600'] }]");
    run(&mut engine, "say a as=first; say a as=second; say b as=third; say a; stop second");
    hear(&mut engine, 0.08);
    run(&mut engine, "stop first");
    assert_eq!(settle(&mut engine, 0.08), 2.0);
    run(&mut engine, "pause third");
    assert_eq!(settle(&mut engine, 0.8), 0.0);
    run(&mut engine, "resume third");
    assert_eq!(runs(&hear(&mut engine, 0.8)[512..])[..2], [(2.0, 9600 - 3840 - 1024), (1.0, 24_000)]);
    assert_eq!(ends(&mut engine)[..2], [End::Refused(RefuseReason::Cancelled), End::Stopped(StopReason::Explicit)]);
}

#[test]
fn an_interrupted_line_and_a_stale_one_say_why_they_ended() {
    let mut engine = steady_project("sound = [{ name = 'a', clips = ['1@48000'], expire_ms = 200 }]");
    run(&mut engine, "say a priority=low");
    hear(&mut engine, 0.08);
    run(&mut engine, "say a priority=high; say a");
    hear(&mut engine, 0.4);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Interrupted), End::Refused(RefuseReason::Expired)]);
}

#[test]
fn a_waiting_line_can_be_paused_and_outlives_its_emitter() {
    let mut engine = steady_project("sound = [{ name = 'a', clips = ['1@4800'] }, { name = 'b', clips = ['2@9600'] }]");
    run(&mut engine, "emitter add e; say a; say b as=held emitter=e; say a; pause held; emitter remove e");
    assert_eq!(runs(&hear(&mut engine, 0.8)), [(1.0, 4800), (0.0, 33_600)]);
    run(&mut engine, "resume held");
    let heard = runs(&hear(&mut engine, 0.8));
    assert!(heard.contains(&(2.0, 9600)) && heard.contains(&(1.0, 4800)), "{heard:?}");
}

#[test]
fn clips_and_texts_fall_back_from_the_region_to_the_language_to_the_sound() {
    let mut engine = steady_project(
        "[[sound]]
        name = 'hi'
        clips = ['1@2400']
        text = 'Hello'
        speaker = 'Guard'
        locale = { fr = { clips = ['2@1200'], text = 'Bonjour', speaker = 'Garde' }, fr-CA = { text = 'Allo' }, de = { text = 'Hallo' } }",
    );
    for (locale, level, subtitle) in [
        ("fr-ca", 2.0, "text:Allo,speaker:Garde,duration_s:0.025}"),
        ("fr-BE", 2.0, "text:Bonjour,speaker:Garde,duration_s:0.025}"),
        ("de", 1.0, "text:Hallo,speaker:Guard,duration_s:0.05}"),
        ("fra", 1.0, "text:Hello,speaker:Guard,duration_s:0.05}"),
    ] {
        run(&mut engine, &format!("locale {locale}; say hi"));
        assert_eq!(hear(&mut engine, 0.08)[0], level);
        assert!(said(&events(&mut engine), "subtitle")[0].ends_with(subtitle), "{locale}");
    }
}

#[derive(Clone, Copy, Debug)]
struct Line {
    wait: u64,
    length: u64,
    priority: usize,
    requeue: bool,
    patience: Option<u64>,
}

/// The tick on which each line starts, by the rules alone.
fn model(lines: &[Line]) -> Vec<(u64, usize)> {
    let mut starts = Vec::new();
    let mut queue = Vec::<(usize, u64)>::new();
    let mut speaking = None::<(usize, u64)>;
    let arrivals: Vec<u64> = (1..=lines.len()).map(|count| lines[..count].iter().map(|line| line.wait).sum()).collect();
    for now in 0..400 {
        queue.retain(|&(line, since)| lines[line].patience.is_none_or(|patience| since + patience >= now));
        speaking = speaking.filter(|&(_, end)| end > now);
        let mut speak = |line: usize| {
            starts.push((now, line));
            Some((line, now + lines[line].length))
        };
        if speaking.is_none() && !queue.is_empty() {
            let best = (0..queue.len()).rev().max_by_key(|&index| lines[queue[index].0].priority).unwrap();
            speaking = speak(queue.remove(best).0);
        }
        for new in (0..lines.len()).filter(|&line| arrivals[line] == now) {
            match speaking {
                Some((old, _)) if lines[new].priority <= lines[old].priority && lines[new].priority < 3 => {
                    queue.push((new, now))
                }
                _ => {
                    if let Some((old, _)) = speaking.filter(|&(old, _)| lines[old].requeue) {
                        queue.insert(0, (old, now));
                    }
                    speaking = speak(new);
                }
            }
        }
    }
    starts
}

fn line() -> impl Strategy<Value = Line> {
    (0..6u64, 1..8u64, 0..4usize, any::<bool>(), prop::option::of(0..12u64))
        .prop_map(|(wait, length, priority, requeue, patience)| Line { wait, length, priority, requeue, patience })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_queue_follows_its_model(lines in prop::collection::vec(line(), 1..14), callback in prop::sample::select(&[100usize, 50_000][..])) {
        const TICK: u64 = 4800;
        let mut sounds = String::new();
let mut script = String::new();
let mut time = 0;
        for (index, line) in lines.iter().enumerate() {
            time += line.wait;
            let expiry = line.patience.map_or(String::new(), |ticks| format!(", expire_ms = {}", ticks * 100));
            sounds += &format!("{{ name = 'l{index}', clips = ['1@{}'], requeue = {}{expiry} }},", line.length * TICK, line.requeue);
            script += &format!("{} say l{index} priority={}\n", time as f64 / 10.0, ["low", "normal", "high", "critical"][line.priority]);
        }
        let mut engine = steady_project(&format!("sound = [{sounds}]\nscene = {{ script = '''{script}''' }}"));
        engine.set_callback_frames(callback);
        hear(&mut engine, 18.0);
        let mut starts = Vec::new();
let mut open = 0;
        for event in events(&mut engine) {
            match event.kind {
                EventKind::Started { voice, sound, .. } => starts.push((event.frame, voice, sound[1..].parse::<usize>().unwrap())),
                EventKind::Stopped { .. } => open += 1,
                _ => {}
            }
        }
        prop_assert_eq!(open, starts.len());
        // A line that is interrupted on its very first frame is reported as it is dropped, at the start of that block.
        let mut starts: Vec<_> = starts.into_iter().map(|(frame, _, line)| (frame.div_ceil(TICK), line)).collect();
        let mut expected = model(&lines);
        starts.sort();
        expected.sort();
        prop_assert_eq!(starts, expected);
    }
}

#[test]
fn a_line_that_is_said_again_is_the_same_take_and_uses_up_no_other() {
    let mut engine = steady_project(
        "sound = [{ name = 'a', clips = ['1@9600', '2@9600', '3@9600'], select = 'sequence', requeue = true }, { name = 'b', clips = ['4@4800'] }]",
    );
    run(&mut engine, "say a");
    hear(&mut engine, 0.05);
    run(&mut engine, "say b priority=critical; say a");
    assert_eq!([0.08, 0.2, 0.2].map(|seconds| settle(&mut engine, seconds)), [4.0, 1.0, 2.0]);
}
