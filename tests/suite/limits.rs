//! Past a limit comes an error that names it, and what was there carries on.

use tonegraph::nodes::Sum;
use tonegraph::{Clip, Engine, EventKind, Graph, Layout, Loader, Play, RefuseReason, Scene, Tween, load_clip};

use crate::support::*;

#[test]
fn files_past_the_limits_are_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let sparse = |name: &str, start: &[u8], length: u64| {
        let path = folder.path().join(name);
        std::fs::write(&path, start).unwrap();
        std::fs::File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        path
    };
    let mut header = wav_bytes(&clip(vec![0.0]));
    header.truncate(header.len() - 8);
    assert!(load_clip(sparse("a.wav", &header, 3 << 30)).unwrap_err().to_string().contains("more than 2 GiB"));
    assert!(Scene::load(sparse("a.toml", b"", 300 << 20)).unwrap_err().to_string().contains("larger than 256 MiB"));
}

#[test]
fn channels_rates_voices_names_and_durations_have_their_limits() {
    #[track_caller]
    fn refuses<T>(outcome: Result<T, impl ToString>, cause: &str) {
        assert!(outcome.err().unwrap().to_string().contains(cause));
    }
    assert!(Clip::new(768_000, vec![vec![0.0]; 64]).is_ok());
    refuses(Clip::new(48_000, vec![vec![0.0]; 65]), "1 to 64 channels");
    refuses(Clip::new(768_001, vec![vec![0.0]]), "1000 to 768000 Hz");
    refuses(Engine::pulled(mono().output(Layout::Discrete(0))), "1 to 64 channels");
    refuses(Engine::pulled(mono().max_voices(65_537)), "1 to 65536");
    refuses(Graph::new().add(&"a".repeat(4097), Sum::new()), "4096 bytes");
    refuses(offline(mono()).render(3601.0), "3600 seconds");
    refuses(scene("scene.script = '31536001 stop all'", &[]), "31536000 seconds");
}

#[test]
fn a_graph_takes_100_000_nodes_and_no_more() {
    let mut graph = Graph::new();
    let mut ten = Graph::new();
    for number in 1..10 {
        _ = ten.add(&number.to_string(), Sum::new()).unwrap();
    }
    for number in 0..9999 {
        graph.add_subgraph(&number.to_string(), &ten).unwrap();
    }
    for number in 0..9 {
        _ = graph.add(&format!("last{number}"), Sum::new()).unwrap();
    }
    assert!(graph.add("more", Sum::new()).unwrap_err().to_string().contains("100000 nodes"));
}

#[test]
fn deep_nesting_is_refused() {
    let fault = |text: String| scene(&text, &[]).unwrap_err().to_string();
    let lists = "[".repeat(100_000) + &"]".repeat(100_000);
    assert!(fault(format!("include = {lists}")).contains("recurs"));
    assert!(fault(format!("scene.script = '0 add a remix layout=mono matrix={lists}'")).contains("`matrix`"));
    let include = |loader: Loader, number: usize| {
        loader.embed(format!("{number}.toml"), format!("include = ['{}.toml']", number + 1))
    };
    assert!((0..40).fold(Loader::new(), include).load("0.toml").unwrap_err().to_string().contains("more than 32 deep"));
    let bus = |number: usize| {
        format!("[[bus]]\nname = 'b{}'\nparent = 'b{number}'\n", number + 1).replace("'b0'", "'master'")
    };
    assert!(scene(&(0..256).map(bus).collect::<String>(), &[]).is_ok());
    assert!(fault((0..257).map(bus).collect()).contains("256 deep"));
    let doubling = |number: usize| {
        let kind = number.checked_sub(1).map_or("gain".into(), |inner| format!("s{inner}"));
        format!(
            "[[subgraph]]\nname = 's{number}'\nnode = [{{ name = 'a', kind = '{kind}' }}, {{ name = 'b', kind = '{kind}' }}]\n"
        )
    };
    assert!(fault((0..40).map(doubling).collect()).contains("100000 nodes"));
}

#[test]
fn a_check_ends_after_200_faults_and_a_line_after_256_options() {
    let fault = |script: String| scene(&format!("scene.script = '''{script}'''"), &[]).unwrap_err().to_string();
    let message = fault("0 play nothing\n".repeat(5000));
    assert!(message.matches("no sound named").count() == 200 && message.contains("after 200 faults"));
    assert_eq!(fault("0 paly a\n".repeat(5000)).matches("did you mean `play`").count(), 200);
    let gone =
        format!("sound = [{{ name = 'a', clips = ['gone.wav'] }}]\nscene.script = '''{}'''", "0 play a\n".repeat(300));
    assert!(
        Loader::new().allow_missing_clips(true).embed("a.toml", gone).load("a.toml").is_ok(),
        "those are no faults"
    );
    assert!(fault((0..257).fold("0 set out".into(), |line, key| format!("{line} k{key}=1"))).contains("256 options"));
}

#[test]
fn a_full_backlog_refuses_plays_and_edits_but_not_stops_and_then_drains() {
    let (mut engine, mut renderer) = Engine::pulled(mono()).unwrap();
    let hum = clip(vec![0.5; 100]);
    let voice = engine.play(Play::new(&hum).looping(true)).unwrap();
    run(&mut engine, "add adsr envelope");
    let taken = (0..300_000).take_while(|_| engine.trigger("adsr", 1.0, None).is_ok()).count();
    assert!((262_144..265_000).contains(&taken), "{taken}");
    assert!(engine.play(&hum).unwrap_err().to_string().contains("262144 commands are waiting"));
    assert!(engine.console("add amp gain").is_err() && engine.console("bus add more").is_err());
    engine.stop(voice, Tween::default()).unwrap();

    for _ in 0..20 {
        assert_eq!(render_counting(&mut renderer, &mut [0.0; 128]), 0);
        engine.update();
    }
    assert!(!engine.is_playing(voice) && engine.play(&hum).is_ok());
    assert!(
        events(&mut engine)
            .iter()
            .any(|event| matches!(event.kind, EventKind::Refused { reason: RefuseReason::Backlog, .. }))
    );
}

#[test]
fn sub_graphs_that_would_fill_the_memory_are_refused() {
    let level = |depth: usize, kind: &str| {
        let nodes: Vec<_> = (0..10).map(|index| format!("{{ name = 'n{index}', kind = '{kind}' }}")).collect();
        format!("[[subgraph]]\nname = 's{depth}'\nnode = [{}]\n", nodes.join(","))
    };
    for (leaf, depth) in [("delay", 3), ("sum", 9)] {
        let levels: String = (1..=depth).map(|depth| level(depth, &format!("s{}", depth - 1))).collect();
        let text = format!("node = [{{ name = 'top', kind = 's{depth}' }}]\n{}{levels}", level(0, leaf));
        let error = scene(&text, &[]).and_then(|scene| scene.offline()).err().unwrap().to_string();
        assert!(error.contains("MiB") || error.contains("nodes"), "{error}");
    }
}
