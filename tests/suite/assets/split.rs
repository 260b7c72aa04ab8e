//! An engine whose files are read elsewhere, as the web package has it.

use std::collections::VecDeque;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tonegraph::split::{Delivery, Message, Player, Setup, Streamer, Supplier};
use tonegraph::{PackOptions, Renderer};

use super::*;

/// The three parts. Each message goes through its bytes, and the supplier's arrive one to a block.
struct Parts {
    supplier: Supplier,
    streamer: Streamer,
    player: Player,
    renderer: Renderer,
    deliveries: VecDeque<Delivery>,
    largest_delivery: usize,
}

fn through_bytes<T: Serialize + DeserializeOwned>(message: &T) -> T {
    rmp_serde::from_slice(&rmp_serde::to_vec_named(message).unwrap()).unwrap()
}

impl Parts {
    fn new(scene: &Scene) -> Self {
        let setup = through_bytes(&Setup::new(scene.settings()).unwrap());
        let (player, renderer) = Player::new(setup, false).unwrap();
        let mut parts = Self {
            supplier: Supplier::default(),
            streamer: Streamer::default(),
            player,
            renderer,
            deliveries: VecDeque::new(),
            largest_delivery: 0,
        };
        parts.load(scene);
        parts
    }

    fn load(&mut self, scene: &Scene) {
        let mut messages = Vec::new();
        self.supplier.load(1, scene.clone(), &mut |message| messages.push(message)).unwrap();
        self.pass_on(messages);
        loop {
            self.update();
            if let Some(loaded) = self.player.poll_loaded() {
                return loaded.outcome.unwrap();
            }
        }
    }

    fn pass_on(&mut self, messages: Vec<Message>) {
        for message in messages {
            match message {
                Message::Request(request) => {
                    let mut answers = Vec::new();
                    self.supplier.answer(through_bytes(&request), &mut |answer| answers.push(answer));
                    self.pass_on(answers);
                }
                Message::Order(order) => {
                    if let Some(Message::Delivery(piece)) = self.streamer.answer(through_bytes(&order)) {
                        self.player.receive(through_bytes(&piece));
                    }
                }
                Message::Delivery(delivery) => {
                    self.largest_delivery =
                        self.largest_delivery.max(rmp_serde::to_vec_named(&delivery).unwrap().len());
                    self.deliveries.push_back(through_bytes(&delivery));
                }
            }
        }
    }

    fn update(&mut self) {
        if !self.player.is_busy()
            && let Some(delivery) = self.deliveries.pop_front()
        {
            self.player.receive(delivery);
        }
        let mut messages = Vec::new();
        self.player.update(&mut |message| messages.push(message));
        self.pass_on(messages);
    }

    /// The left channel.
    fn hear(&mut self, seconds: f64) -> Vec<f32> {
        let channels = self.renderer.layout().channels();
        let mut samples = vec![0.0; self.player.engine.frames(seconds) as usize * channels];
        for block in samples.chunks_mut(128 * channels) {
            self.update();
            self.renderer.render(block);
        }
        samples.into_iter().step_by(channels).collect()
    }
}

/// Returns the size of the largest message.
fn assert_same_bits(scene: &Scene) -> usize {
    let seconds = scene.duration_s().unwrap();
    let expected = hear(&mut scene.offline().unwrap(), seconds);
    assert!(peak(&expected) > 1e-3);
    let mut parts = Parts::new(scene);
    let heard = parts.hear(seconds + 0.02);
    // Only an offline engine trims the limiter's latency.
    assert!(heard.windows(expected.len()).any(|samples| samples == expected));
    parts.largest_delivery
}

#[test]
fn the_reference_scenes_have_their_offline_bits() {
    for name in ["nodes", "voices", "walls", "world-good"] {
        assert_same_bits(&Scene::load(format!("tests/scenes/{name}.toml")).unwrap());
    }
}

#[test]
fn the_demo_has_its_offline_bits_from_a_bank() {
    let folder = tempfile::tempdir().unwrap();
    let bank = folder.path().join("demo.bank");
    Scene::load("cli/demo/demo.toml").unwrap().pack(&bank, PackOptions::new()).unwrap();
    assert_same_bits(&Scene::load(bank).unwrap());
}

#[test]
fn a_long_clip_comes_in_small_pieces_however_it_is_kept() {
    let long = clip(noise(300_000, 1));
    for keeping in ["stream = false", "stream = true", "compressed = true"] {
        let text = format!(
            "{MONO}scene = {{ duration_s = 8, script = '0 play long pitch=1.3' }}
             sound = [{{ name = 'long', clips = ['long.wav'], loop = true, {keeping} }}]"
        );
        assert!(assert_same_bits(&scene(&text, &[("long.wav", &long)]).unwrap()) < 100_000);
    }
}

#[test]
fn a_node_gets_its_clip() {
    let text = format!(
        "{MONO}scene = {{ duration_s = 0.2, script = '0 play click' }}
         bus = [{{ name = 'sfx', effects = [{{ kind = 'convolution', response = 'room.wav' }}] }}]
         sound = [{{ name = 'click', clips = ['click.wav'] }}]"
    );
    let clips = [("room.wav", &clip(noise(3000, 1))), ("click.wav", &clip(noise(100, 2)))];
    assert_same_bits(&scene(&text, &clips).unwrap());
}

#[test]
fn a_loop_follows_a_clip_that_has_been_replaced() {
    let text = format!("{MONO}sound = [{{ name = 'hum', clips = ['hum.wav'], loop = true }}]");
    let files = in_memory(&vec![("a.toml", text.into()), ("hum.wav", steady(0.25))]);
    let loader = Loader::new().mount("", files.clone());
    let mut parts = Parts::new(&loader.load("a.toml").unwrap());
    parts.player.engine.play("hum").unwrap();
    assert_near(parts.hear(0.1)[4000], 0.25, 1e-4);

    files.insert("hum.wav", steady(0.5));
    parts.load(&loader.load("a.toml").unwrap());
    assert_near(parts.hear(0.2)[9000], 0.5, 1e-4);
}
