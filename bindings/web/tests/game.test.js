import assert from "node:assert/strict";
import { before, test } from "node:test";
import { writeBanks } from "./banks.js";
import { open, write } from "./support.js";

/** A tone of −20 dB in the middle of two speakers. */
const CENTRED = 0.1 * Math.SQRT1_2;

before(writeBanks);

function assertNear(actual, expected) {
  assert.ok(Math.abs(actual - expected) < 1e-3, `${actual} is not ${expected}`);
}

test("a play from a bank has its level, its events and its end", async (test) => {
  const page = await open(test);
  const heard = await page.evaluate(async () => {
    const audio = await Tonegraph.start();
    await audio.load("game.bank");
    const { peaks } = await record(audio);
    const started = next(audio, "started");
    const hum = audio.play("hum", { gain_db: -6.0206 });
    const [first] = await peaks();
    hum.set({ gain_db: 0 });
    const [second] = await peaks();
    hum.stop();
    const { voice, sound } = await started;
    const reasons = await Promise.all([hum.ended, audio.play("beep").ended]);
    return { first, second, isOwn: voice === hum, sound, reasons };
  });
  assertNear(heard.first, CENTRED / 2);
  assertNear(heard.second, CENTRED);
  assert.deepEqual([heard.isOwn, heard.sound, heard.reasons], [true, "hum", ["explicit", "finished"]]);
});

test("a sound follows its emitter and the listener", async (test) => {
  const page = await open(test);
  const [right, left, turned, gone] = await page.evaluate(async () => {
    const audio = await Tonegraph.start({ project: "game.bank" });
    const { peaks } = await record(audio);
    const emitter = audio.addEmitter({ pose: { at: [1, 0, 0] } });
    audio.play("hum", { emitter });
    const heard = [await peaks()];
    emitter.move({ at: new Float32Array([-1, 0, 0]), teleport: true });
    heard.push(await peaks());
    audio.setListener({ facing: [0, 0, 1] });
    heard.push(await peaks());
    emitter.remove();
    return [...heard, await peaks()];
  });
  assert.ok(right[1] > 0.05 && right[0] < right[1] / 3, `${right}`);
  assertNear(left[0], right[1]);
  assertNear(turned[1], right[1]);
  assert.deepEqual(gone, [0, 0]);
});

test("each typed call reaches the engine", async (test) => {
  const page = await open(test);
  const heard = await page.evaluate(async () => {
    const scene = `
      parameter = [{ name = "rpm" }]
      snapshot = [{ name = "dim" }]
      level = [{ name = "cave" }]
      wall = [{ name = "door", min = [5, 0, 0], max = [6, 1, 1] }]
      sound = [{ name = "hum", clips = ["beep.wav"], loop = true, text = "Hum" }]
      playlist = [{ name = "calm", state = "explore", tracks = ["hum"] }]`;
    const files = { "scene.toml": scene, "beep.wav": new URL("/game/beep.wav", location) };
    const audio = await Tonegraph.start({ project: { path: "scene.toml", files } });
    const errors = [];
    audio.on("error", (error) => errors.push(error.message));
    const emitter = audio.addEmitter({ tags: ["wet"] });
    emitter.tag("wet", false);
    emitter.setParameter("rpm", 2);
    audio.setParameter("rpm", 1);
    audio.setVolume("sfx", Number.NEGATIVE_INFINITY);
    audio.setSnapshot("dim", true);
    audio.setLevel("cave");
    audio.setLocale("fr");
    audio.setOpenness("door", 1);
    audio.setState("explore");
    const voice = audio.play("hum", { pose: { at: [1, 0, 0] } });
    voice.pause();
    voice.seek(0.2);
    voice.resume({ fade_ms: 5 });
    voice.move({ at: [2, 0, 0] });
    audio.say("hum", "high");
    const { text } = await next(audio, "subtitle");
    await sleep(200);
    const { status, playlist, voices } = await audio.inspect();
    return [errors, text, status.level, playlist, voices.find((voice) => voice.position).position];
  });
  assert.deepEqual(heard, [[], "Hum", "cave", "calm", [2, 0, 0]]);
});

test("errors name their cause", async (test) => {
  const page = await open(test);
  const errors = await page.evaluate(async () => {
    const audio = await Tonegraph.start({ project: "game.bank" });
    const describe = ({ kind, message, faults }) => ({ kind, message, faults });
    const failure = async (call) => {
      try {
        await call();
      } catch (error) {
        return describe(error);
      }
    };
    const reported = (call) => {
      call();
      return next(audio, "error").then(describe);
    };
    const broken = { path: "a.toml", files: { "a.toml": '[[sound]]\nname = "a"\ngian_db = 3' } };
    return {
      sound: await reported(() => audio.play("beeb")),
      reason: await audio.play("beeb").ended,
      option: await reported(() => audio.play("beep", { volume: 1 })),
      number: await failure(() => audio.play("beep", { pitch: Number.NaN })),
      url: await failure(() => audio.load("none.bank")),
      damaged: await failure(() => audio.load({ path: "a.bank", files: { "a.bank": "<html>" } })),
      scene: await failure(() => audio.load(broken)),
      first: await failure(() => Tonegraph.start({ project: broken })),
      settings: await failure(() => Tonegraph.start({ settings: { output: "headphone" } })),
      afterwards: await audio.play("beep").ended,
      closed: await failure(() => audio.close().then(() => audio.play("beep"))),
    };
  });
  assert.match(errors.sound.message, /no sound named `beeb`.*`beep`/);
  assert.deepEqual([errors.sound.kind, errors.reason], ["UnknownName", "unknown_sound"]);
  assert.match(errors.option.message, /unknown field `volume`/);
  assert.match(errors.number.message, /`pitch` must be a finite number, not NaN/);
  assert.match(errors.url.message, /none\.bank: the server answered 404/);
  assert.match(errors.damaged.message, /^a\.bank: /);
  assert.deepEqual([errors.scene.faults[0].file, errors.scene.faults[0].line], ["a.toml", 3]);
  assert.match(errors.scene.faults[0].message, /gain_db/);
  assert.deepEqual(errors.first, errors.scene);
  assert.match(errors.settings.message, /unknown output `headphone`.*`headphones`/);
  assert.deepEqual([errors.afterwards, errors.closed.kind], ["finished", "EngineDropped"]);
});

test("streamed music has no gap while a level loads", async (test) => {
  const page = await open(test);
  const heard = await page.evaluate(async () => {
    const audio = await Tonegraph.start({ project: "game.bank" });
    const { channels, peaks } = await record(audio);
    audio.play("theme");
    await peaks();
    const start = channels[0].length;
    const level = await audio.load("level.bank");
    const { memory } = await audio.inspect();
    await level.unload();
    // Far enough for the loop to have come round.
    await until(() => channels[0].length > start + 4 * 48_000);

    // 500 Hz repeats every 96 frames.
    const samples = channels[0].slice(start);
    const worst = samples
      .slice(96)
      .reduce((worst, sample, frame) => Math.max(worst, Math.abs(sample - samples[frame])), 0);
    return { worst, peak: (await peaks())[0], loaded: memory.clips, left: (await audio.inspect()).memory.clips };
  });
  assertNear(heard.peak, CENTRED);
  assert.ok(heard.worst < 1e-4, `${heard.worst}`);
  assert.equal(heard.loaded - heard.left, 120 * 48_000 * 4);
});

test("a compressed clip plays beyond its head", async (test) => {
  const page = await open(test);
  const [peak] = await page.evaluate(async () => {
    const audio = await Tonegraph.start({ project: "game.bank" });
    const { peaks } = await record(audio);
    audio.play("packed");
    await peaks();
    return peaks();
  });
  assertNear(peak, CENTRED);
});

test("a group's bank adds its clips to the project", async (test) => {
  const page = await open(test);
  const reasons = await page.evaluate(async () => {
    const audio = await Tonegraph.start({ project: "parts/resident.bank" });
    audio.on("error", () => {});
    const before = await audio.play("late").ended;
    const cave = await audio.load("parts/group.cave.bank");
    const loaded = await audio.play("late").ended;
    await cave.unload();
    return [before, loaded, await audio.play("late").ended, await audio.play("beep").ended];
  });
  assert.deepEqual(reasons, ["not_loaded", "finished", "not_loaded", "finished"]);
});

test("a loop follows a reload, and outlives a broken one", async (test) => {
  const page = await open(test);
  const [edited, afterFault, replaced] = await page.evaluate(async () => {
    const scene = (keys) => `sound = [{ name = "hum", clips = ["a.wav"], loop = true, ${keys} }]`;
    const files = { "a.toml": scene("gain_db = 0"), "a.wav": new URL("/game/beep.wav", location) };
    const audio = await Tonegraph.start({ project: { path: "a.toml", files } });
    const { peaks, channels } = await record(audio);
    audio.play("hum");
    await audio.project.reload({ "a.toml": scene("gain_db = -6.0206") });
    const heard = [(await peaks())[0]];
    await audio.project.reload({ "a.toml": "oops" }).catch(() => {});
    heard.push((await peaks())[0]);
    await audio.project.reload({ "a.toml": scene("gain_db = 0"), "a.wav": new URL("/game/late.wav", location) });
    await peaks();
    const last = channels[0].slice(-4801);
    return [...heard, last.slice(1).filter((sample, frame) => sample >= 0 !== last[frame] >= 0).length];
  });
  assertNear(edited, CENTRED / 2);
  assertNear(afterFault, CENTRED / 2);
  assert.ok(Math.abs(replaced - 400) <= 2, `${replaced} crossings`);
});

test("before the first gesture, loops wait and stale one-shots are dropped", async (test) => {
  // Whatever a test evaluates counts as a gesture, so the page does it all by itself.
  write(
    "gesture.html",
    `<link rel="icon" href="data:,"><script type="module">
    import { Tonegraph } from "/node_modules/tonegraph/index.js";
    import { record, sleep } from "/tests/page.js";
    const audio = await Tonegraph.start({ project: "game.bank" });
    const { peaks } = await record(audio);
    const stale = audio.play("beep");
    audio.play("hum");
    await sleep(1000);
    console.log(audio.context.state);
    const click = await new Promise((resolve) => addEventListener("pointerdown", () => resolve(audio.play("beep"))));
    console.log(JSON.stringify([await stale.ended, await click.ended, (await peaks())[0]]));
    </script>`,
  );
  const page = await open(test, { path: "/gesture.html", autoplay: false });
  const logged = async () => (await page.waitForEvent("console", (message) => message.type() === "log")).text();
  assert.equal(await logged(), "suspended");
  const outcome = logged();
  await page.mouse.click(10, 10);
  const [stale, click, peak] = JSON.parse(await outcome);
  assert.ok(["cancelled", "explicit"].includes(stale), stale);
  assert.equal(click, "finished");
  assertNear(peak, CENTRED);
});

test("a hidden tab stops the clock unless it is to play on", async (test) => {
  const page = await open(test);
  const heard = await page.evaluate(async () => {
    // A browser without a window has no way to hide a tab.
    const hide = (hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    };
    const pausing = await Tonegraph.start({ project: "game.bank" });
    const playing = await Tonegraph.start({ whenHidden: "play" });
    const { peaks } = await record(pausing);
    pausing.play("hum");
    await peaks();
    hide(true);
    await until(() => pausing.context.state === "suspended");
    const time = async () => (await pausing.inspect()).status.time_s;
    const before = await time();
    await sleep(300);
    const passed = (await time()) - before;
    const { state } = playing.context;
    hide(false);
    return { passed, state, peak: (await peaks())[0] };
  });
  assert.deepEqual([heard.passed, heard.state], [0, "running"]);
  assertNear(heard.peak, CENTRED);
});
