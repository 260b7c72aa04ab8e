//! What a game holds and asks: handles, kinds of error, and a say in the engine's threads.

use std::sync::mpsc::channel;
use std::time::Duration;

use tonegraph::mixer::Bus;
use tonegraph::nodes::Gain;
use tonegraph::sounds::{Emitter, Parameter, Sound, VoiceParam};
use tonegraph::{Engine, EngineHandle, Error, ErrorKind, NodeId, Offline, Play, Scene, Settings, ThreadRole, Tween};

use crate::support::*;

fn game() -> Offline {
    let mut engine = offline(mono());
    engine.add_clip("steady", &clip(vec![0.125; 128]));
    engine.define(Sound::new("hum").clips(["steady"]).looping(true)).unwrap();
    engine.define(Parameter::new("depth")).unwrap();
    engine
}

fn add_gain(engine: &mut Engine) -> NodeId {
    engine.edit(|graph| graph.add("gain", Gain::new(0.0))).unwrap()
}

fn kind<T>(outcome: Result<T, Error>) -> Option<ErrorKind> {
    outcome.err().map(|error| error.kind())
}

fn last_sample(engine: &mut Offline) -> f32 {
    *hear(engine, 0.1).last().unwrap()
}

#[test]
fn any_thread_can_play_through_a_handle() {
    fn share<T: Clone + Send + Sync>(handle: &T) -> T {
        handle.clone()
    }
    let mut engine = game();
    let threads = [(); 4].map(|()| {
        let audio: EngineHandle = share(&engine.handle());
        std::thread::spawn(move || audio.play("hum").unwrap())
    });
    let voices = threads.map(|thread| thread.join().unwrap());
    assert_eq!(last_sample(&mut engine), 0.5);
    engine.handle().stop(voices[0], Tween::default()).unwrap();
    engine.handle().set_voice(voices[1], VoiceParam::GainDb, f32::NEG_INFINITY, Tween::default()).unwrap();
    assert_eq!(last_sample(&mut engine), 0.25);
}

#[test]
fn a_handle_plays_while_another_thread_is_in_an_edit() {
    let mut engine = game();
    let audio = engine.handle();
    let edit = engine.edit(|graph| {
        let (done, played) = channel();
        std::thread::spawn(move || done.send(audio.play("hum")));
        played.recv_timeout(Duration::from_secs(30)).unwrap().unwrap();
        graph.add("gain", Gain::new(0.0))
    });
    edit.unwrap();
    assert_eq!(last_sample(&mut engine), 0.125);
}

#[test]
fn a_handle_fails_once_its_engine_has_gone() {
    let audio = game().handle();
    assert_eq!(kind(audio.play("hum")), Some(ErrorKind::EngineDropped));
}

#[test]
fn another_engines_handles_are_noticed() {
    let mut ours = game();
    let mut theirs = game();
    let [_, voice] = [&mut ours, &mut theirs].map(|engine| engine.play("hum").unwrap());
    let [_, emitter] = [&mut ours, &mut theirs].map(|engine| engine.add_emitter(Emitter::new()).unwrap());
    let [_, node] = [&mut ours, &mut theirs].map(|engine| add_gain(engine));

    let foreign = Some(ErrorKind::ForeignHandle);
    assert_eq!(kind(ours.stop(voice, Tween::default())), foreign);
    assert_eq!(kind(ours.status(voice)), foreign);
    assert_eq!(kind(ours.remove_emitter(emitter)), foreign);
    assert_eq!(kind(ours.play(theirs.sound("hum").unwrap())), foreign);
    assert_eq!(kind(ours.set_parameter(theirs.parameter_id("depth").unwrap(), 1.0, None)), foreign);
    assert_eq!(kind(ours.set(node, "gain_db", -3.0, Tween::default())), Some(ErrorKind::StaleHandle));
    assert_eq!(last_sample(&mut ours), 0.125);
}

#[test]
fn commands_share_their_handles_with_rust() {
    let mut engine = game();
    run(&mut engine, "play hum as=theirs; emitter add car");
    let ours = engine.play("hum").unwrap();
    engine.name_voice(ours, "ours").unwrap();
    run(&mut engine, "stop ours; param depth 3 emitter=car");
    assert_eq!(last_sample(&mut engine), 0.125);
    assert_eq!(engine.parameter("depth", engine.emitter_named("car").unwrap()), Ok(3.0));
    assert_eq!(engine.parameter("depth", None), Ok(0.0));

    let theirs = engine.voice_named("theirs").unwrap().unwrap();
    engine.stop(theirs, Tween::default()).unwrap();
    assert_eq!(last_sample(&mut engine), 0.0);
}

#[test]
fn a_nodes_parameter_can_be_looked_up_once() {
    let mut engine = with_effect(mono(), Gain::new(0.0));
    let gain = engine.node_param("fx", "gain_db").unwrap();
    feed(&mut engine, vec![0.5; RATE]);
    engine.set_node_param(gain, -20.0, Tween::default()).unwrap();
    assert_near(last_sample(&mut engine), 0.05, 1e-6);
    assert_eq!(engine.get("fx", "gain_db"), Ok(-20.0));
}

#[test]
fn errors_have_kinds() {
    let mut engine = game();
    engine.define(Sound::new("late").clips(["late.wav"]).group("level")).unwrap();
    let node = add_gain(&mut engine);
    assert_eq!(kind(engine.play("thunder")), Some(ErrorKind::UnknownName));
    assert_eq!(kind(engine.play(Play::new("hum").bus("nowhere"))), Some(ErrorKind::UnknownName));
    assert_eq!(kind(engine.play(Play::new("hum").pitch(f32::NAN))), Some(ErrorKind::Invalid));
    assert_eq!(kind(engine.play("late")), Some(ErrorKind::NotLoaded));
    assert_eq!(kind(engine.edit(|graph| graph.connect(node, node))), Some(ErrorKind::Wiring));
    assert_eq!(kind(engine.mix(Bus::new("sfx").parent("sfx"))), Some(ErrorKind::Wiring));
    assert_eq!(kind(Scene::load("no such folder/scene.toml")), Some(ErrorKind::FileNotFound));
    assert_eq!(kind(tonegraph::load_clip("Cargo.toml")), Some(ErrorKind::BadFile));
}

#[test]
fn a_game_names_each_thread_and_hears_it_start() {
    let (started, starts) = channel();
    let settings = Settings::new().thread_names(|role| format!("my {role:?}")).on_thread_start(move |role| {
        started.send((role, std::thread::current().name().unwrap().to_owned())).unwrap();
    });
    let _engine = Engine::pulled(settings).unwrap();
    let mut threads = [(); 3].map(|()| starts.recv_timeout(Duration::from_secs(30)).unwrap());
    threads.sort_by(|a, b| a.1.cmp(&b.1));
    let expected = [ThreadRole::Loader, ThreadRole::Streams, ThreadRole::Worker];
    assert_eq!(threads, expected.map(|role| (role, format!("my {role:?}"))));
}

#[test]
fn a_games_play_passes_a_script_that_was_sent_ahead() {
    let text = "scene = { script = '''\n0.1 gain music gain_db=-3\n0.15 voices 900\n0.18 add late gain''' }";
    let (mut engine, mut renderer) = Engine::pulled(mono()).unwrap();
    engine.load(&scene(text, &[]).unwrap()).unwrap();
    let mut block = [0.0; 128];
    renderer.render(&mut block);
    engine.update();
    engine.play(&clip(vec![0.25; 128])).unwrap();
    renderer.render(&mut block);
    assert_eq!(block, [0.25; 128]);
}

#[test]
fn a_handle_can_be_used_while_the_preferences_are_changed() {
    let mut engine = game();
    let audio = engine.handle();
    engine.change_preferences(|_| _ = audio.play("hum").unwrap()).unwrap();
    assert_eq!(last_sample(&mut engine), 0.125);
}
