//! Random trees and layer stacks, against the arithmetic done by hand in amplitudes.

use proptest::prelude::*;
use tonegraph::mixer::{Bus, BusSend, Change, Entry, Layer, Level};

use super::*;

#[derive(Clone, Debug)]
struct Strip {
    parent: prop::sample::Index,
    base: f32,
    /// The level, duck, loading and user layers.
    entries: [Entry; 4],
    slider: f32,
    /// A bus that is defined earlier, and whether it is fed ahead of the fader.
    send: Option<(prop::sample::Index, bool)>,
}

fn strip() -> impl Strategy<Value = Strip> {
    let db = || prop_oneof![12 => -12.0..6.0f32, 1 => Just(f32::NEG_INFINITY)];
    let entry = move || {
        prop_oneof![
            Just(Entry::Inherit),
            db().prop_map(Entry::Override),
            db().prop_map(Entry::Scale),
            db().prop_map(Entry::Plain)
        ]
    };
    (
        any::<prop::sample::Index>(),
        db(),
        [entry(), entry(), entry(), entry()],
        db(),
        any::<Option<(prop::sample::Index, bool)>>(),
    )
        .prop_map(|(parent, base, entries, slider, send)| Strip { parent, base, entries, slider, send })
}

fn amplitude(db: f32) -> f64 {
    libm::pow(10.0, f64::from(db) / 20.0)
}

fn fader(strip: &Strip) -> f64 {
    let layer = |gain: f64, (index, entry): (usize, &Entry)| match *entry {
        Entry::Override(db) => amplitude(db),
        Entry::Plain(db) if index == 0 => amplitude(db),
        Entry::Scale(db) | Entry::Plain(db) => gain * amplitude(db),
        _ => gain,
    };
    strip.entries.iter().enumerate().fold(amplitude(strip.base), layer) * amplitude(strip.slider)
}

fn above(strips: &[Strip], bus: usize) -> Vec<usize> {
    std::iter::successors(Some(bus), |&bus| (bus > 0).then(|| strips[bus].parent.index(bus))).collect()
}

/// From a bus's input to the output, by every path.
fn gain(strips: &[Strip], bus: usize) -> f64 {
    let strip = &strips[bus];
    if bus == 0 {
        return fader(strip);
    }
    let sent = strip.send.map_or(0.0, |(to, is_pre_fader)| {
        let to = to.index(bus);
        let scaling = above(strips, bus).into_iter().skip(is_pre_fader.into());
        let scaling = scaling.filter(|bus| !above(strips, to).contains(bus));
        amplitude(-3.0) * scaling.map(|bus| fader(&strips[bus])).product::<f64>() * gain(strips, to)
    });
    fader(strip) * gain(strips, strip.parent.index(bus)) + sent
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_rendered_gain_is_the_arithmetic(strips in prop::collection::vec(strip(), 1..10), is_live: bool) {
        let name = |bus: usize| if bus == 0 { "master".into() } else { format!("b{bus}") };
        let mut engine = offline(mono());
let mut changes = Vec::new();
let mut level = Level::new("here");
        hear(&mut engine, if is_live { 0.01 } else { 0.0 });
        for (index, strip) in strips.iter().enumerate() {
            let mut bus = Bus::new(&name(index)).gain_db(strip.base).loading_db(strip.entries[2]);
            if index > 0 {
                bus = bus.parent(&name(strip.parent.index(index)));
                let send = strip.send.map(|(to, pre)| BusSend::to(&name(to.index(index))).gain_db(-3.0).pre_fader(pre));
                bus = send.into_iter().fold(bus, Bus::send);
            }
            level = level.gain_db(&name(index), strip.entries[0]);
            changes.extend([bus.into(), Change::layer(&name(index), Layer::Duck, strip.entries[1])]);
            changes.push(Change::layer(&name(index), Layer::User, strip.entries[3]));
            engine.change_preferences(|preferences| preferences.set_volume_db(&name(index), strip.slider)).unwrap();
        }
        changes.extend([level.into(), Change::load_level("here"), Change::loading(true)]);
        engine.mix_all(&changes).unwrap();
hear(&mut engine, if is_live { 0.11 } else { 0.0 });
        for (index, strip) in strips.iter().enumerate() {
            let voice = drone(&mut engine, &name(index), 1.0);
            let expected = gain(&strips, index);
            assert_near(settle(&mut engine, 0.03), expected, 1e-5 * expected);
            assert_near(amplitude(engine.layers(&name(index)).unwrap()[4].gain_db.0), fader(strip), 1e-5 * fader(strip));
            engine.stop(voice, Default::default()).unwrap();
        }
    }
}
