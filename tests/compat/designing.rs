//! The mixer, sounds, music, dialogue and the world.

use tonegraph::mixer::*;
use tonegraph::nodes::{Filter, Reverb};
use tonegraph::sounds::*;
use tonegraph::world::*;
use tonegraph::{Clip, EventKind, Layout, Offline, Play, Settings, Tween};

use crate::{Outcome, peak, stored};

fn engine(settings: Settings) -> Result<Offline, tonegraph::Error> {
    let mut engine = Offline::new(settings.clip_memory_mb(10.0).locale("en"))?;
    engine.add_clip("hum", &tonegraph::load_clip(stored("hum.wav"))?);
    Ok(engine)
}

#[test]
fn the_mixer() -> Outcome {
    let mut engine = Offline::new(Settings::new().output(Layout::Mono).limiter(false))?;
    let send = BusSend::to("hall").gain_db(f32::NEG_INFINITY).pre_fader(true);
    engine.mix_all(&[
        MixerConfig::new().default_bus("sfx").chain(Chain::Hdr).ldr(vec![Effect::new(Filter::highpass(80.0))?]).into(),
        Bus::new("hall").effect(Effect::new(Reverb::new(1.0))?.name("wash")).meter(true).persistent(true).into(),
        Bus::new("guns")
            .parent("sfx")
            .gain_db(-1.0)
            .loading_db(-3.0)
            .send(send)
            .max_voices(4)
            .stealing(Stealing::Oldest)
            .into(),
        Duck::new("speech", "dialogue", "music").gain_db(-9.0).key(DuckKey::Level).when("talk").priority(1).into(),
        Level::new("cave")
            .gain_db("guns", Entry::Scale(-2.0))
            .duck(Duck::new("loud", "ui", "ambient"))
            .fade_ms(0.0)
            .into(),
        Snapshot::new("pause").gain_db("ui", -9.0).set("bus/hall/effect/wash", "decay_s", 2.0).fade_in_ms(9.0).into(),
        Bus::new("sfx").loading_db(Entry::Inherit).into(),
        Profile::new("small").into(),
    ])?;
    let changes = [Change::load_level("cave"), Change::snapshot("pause", true), Change::profile("small")];
    changes.into_iter().try_for_each(|change| engine.mix(change))?;
    engine.mix_all(&[
        Change::tag("talk", true),
        Change::mute("ui", true),
        Change::solo("ui", false),
        Change::flush("hall"),
    ])?;
    engine.mix_all(&[Change::loading(true), Change::pause("ui", true), Change::layer("guns", Layer::Duck, -4.0)])?;
    engine.change_preferences(|preferences| preferences.set_volume_db("guns", slider_to_db(db_to_slider(-5.0))))?;
    let own = engine.add_scoped_bus(Bus::new("own").parent("guns"))?;
    let voice = engine.play(Play::new(&Clip::new(48_000, vec![vec![1.0; 99]])?).looping(true).bus("guns"))?;
    engine.route(voice, own.name())?;
    engine.measure_loudness()?;
    engine.render(1.0)?;
    assert!((peak(&engine.render(0.1)?) - 0.177_83).abs() < 1e-4, "-15 dB in all");
    assert!(engine.loudness().unwrap().true_peak_db > -15.1);
    let level = &engine.layers("guns")?[1];
    assert_eq!((level.layer.name(), level.gain_db.0, &*level.entries[0].source), ("level", -3.0, "level cave"));

    let mut mixer: Mixer = engine.mixer();
    assert!(*mixer.level().unwrap().name() == "cave" && mixer.is_paused("ui") && mixer.bus("ui")?.is_muted());
    mixer.apply_all(&[Change::unload_level(), Change::remove_duck("speech"), Change::parent("hall", "sfx")])?;
    mixer.apply(Change::remove_bus("guns"))?;
    engine.set_mixer(mixer)?;
    assert!(!engine.mixer().has_bus("guns") && engine.mixer().buses().count() == 9);
    Ok(())
}

#[test]
fn sounds_music_and_dialogue() -> Outcome {
    let mut engine = engine(Settings::new())?;
    engine.define(
        Parameter::new("rpm").initial(1.0).smoothing_ms(9.0).curve(MixCurve::bus("ui", [[0.0, 0.0], [1.0, -6.0]])),
    )?;
    engine.define(Playback::new("quiet").gain_db(-6.0).random_pitch([0.9, 1.1]).fade_out_ms(20.0))?;
    let layer =
        SoundLayer::new(["hum"]).pitch(2.0).delay_ms(5.0).curve(Curve::new("rpm", CurveTarget::Blend, [[0.0, 1.0]]));
    let step =
        Sound::new("step").clips(["hum"]).select(Select::Weighted).weights(vec![1.0]).playback("quiet").group("feet");
    engine.define(
        step.variant(Variant::new("wood", ["hum"]).gain_db(-3.0)).layer(layer).cooldown_ms(1.0).max_instances(2),
    )?;
    engine.define(Sound::new("theme").clips(["hum"]).looping(true))?;
    let french = Localised::new().text("Halte !");
    engine
        .define(Sound::new("halt").clips(["hum"]).text("Halt!").speaker("Guard").requeue(true).locale("fr", french))?;
    let playlist =
        Playlist::new("war", [Track::new("theme").bpm(240.0)]).state("combat").crossfade_ms(0.0).looping(true);
    engine.define(playlist.switch(Switch::Bar).interrupt(Interrupt::Now).reentry(Reentry::Resume))?;

    let hero = engine.add_emitter(Emitter::new().tag("wood").max_voices(2))?;
    engine.tag_emitter(hero, "wet", true)?;
    engine.set_parameter("rpm", 0.5, hero)?;
    engine.set_parameter("rpm", 0.0, None)?;
    engine.load_group("feet")?;
    engine.set_max_voices(16)?;
    let step = engine.sound("step.fast")?;
    engine.play(Play::new(step).emitter(hero).context("wood").fade_in(Tween::millis(5.0)))?;
    engine.set_state("combat.boss");
    engine.set_locale("fr-CA");
    engine.say("halt", LinePriority::High)?;
    engine.stinger("step", Switch::Beat)?;
    let (source, mut writer) = PushSource::new(16_000, Layout::Mono, 20.0)?;
    engine.play(Play::new(source).bus("voice"))?;
    assert!(writer.push(&[0.1; 1600]) == 1600 && !writer.is_closed());
    assert!(peak(&engine.render(0.5)?) > 0.2);
    assert!(engine.music_state() == MusicState::Playing && engine.pool_stats().peak >= 4 && engine.memory().clips > 0);
    assert!(
        engine
            .history()
            .iter()
            .any(|event| matches!(&event.kind, EventKind::Subtitle { text, .. } if &**text == "Halte !"))
    );
    engine.music(MusicCommand::FadeOut { fade_ms: 10.0 })?;
    engine.unload_group("feet")?;
    engine.remove_emitter(hero)?;
    engine.render(0.5)?;
    assert_eq!(engine.music_state(), MusicState::Idle);
    Ok(())
}

struct Partition;

impl RayCaster for Partition {
    fn cast(&mut self, _: [f32; 3], _: [f32; 3]) -> Option<Hit> {
        Some(Hit::new([1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]).strength(1.0))
    }
}

#[test]
fn the_world() -> Outcome {
    let mut engine = engine(Settings::new().headphones().hrtf_voices(4))?;
    let torch = Sound::new("torch").clips(["hum"]).looping(true).spatial(true).class(SourceClass::World).radius_m(0.2);
    engine.define(torch.min_distance_m(1.0).max_distance_m(50.0).rolloff(Rolloff::Inverse).cone_deg([360.0, 360.0]))?;
    let door = Portal::new("outside", [0.0, 0.0, 9.0]).name("door").radius_m(1.0).openness(1.0);
    engine
        .define(Zone::new("crypt", [-9.0; 3], [9.0; 3]).reverb(ReverbPreset::StoneRoom).wet_db(-20.0).portal(door))?;
    engine.define(Zone::outside().outdoor(true).material("grass"))?;
    engine.define(Wall::new([-5.0, -1.0, -1.0], [-4.0, 1.0, 1.0]).name("screen").strength(0.5))?;
    engine.define(Tone::new(SourceClass::Ui, Environment::Indoor).lowpass_hz(900.0).gain_db(-1.0))?;
    engine.configure_world(|world| world.occlusion_db = -12.0)?;
    engine.set_listener(Pose::new().at([0.0; 3]).facing([0.0, 0.0, -1.0]).up([0.0, 1.0, 0.0]).teleport())?;
    engine.set_listener(Listener::named("second").pose([99.0, 0.0, 0.0]).privacy(2).attenuate_at_head())?;
    engine.remove_listener("second")?;
    let emitter = engine.add_emitter(Emitter::new().pose([3.0, 0.0, 0.0]).cull(true))?;
    let voice = engine.play(Play::new("torch").emitter(emitter))?;
    engine.move_emitter(emitter, Pose::new().at([4.0, 0.0, 0.0]).velocity([0.0; 3]).over_s(0.1))?;
    engine.move_voice(voice, [4.0, 0.0, 0.0])?;
    engine.set_privacy(emitter, 0)?;
    engine.set_openness("door", 0.5)?;
    for _ in 0..30 {
        engine.cast_rays(&mut Partition);
        engine.render(0.02)?;
    }
    let now = engine.inspect();
    assert!(
        now.world.zone == "crypt" && now.world.zones[0].max == [9.0; 3] && engine.world_config().occlusion_db == -12.0
    );
    assert!(now.voices[0].distance_m == Some(4.0) && now.voices[0].occlusion > Some(0.99));
    assert!(
        (engine.explain(voice).unwrap().total_db() + 24.0).abs() < 0.2,
        "12 dB for distance, and 12 for the partition"
    );
    Ok(())
}
