import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { floats, formatOf, open, PROJECT, samplesOf, tonegraph, write } from "./support.js";

/** The limiter's, which a render to a file leaves out. */
const MOST_LATENCY_FRAMES = 512;

/** Runs in the page. */
async function render({ bank, frames, channels, sampleRate }) {
  const context = new OfflineAudioContext(channels, frames, sampleRate);
  context.destination.channelInterpretation = "discrete";
  const audio = await Tonegraph.start({ project: bank, context, capture: true });
  audio.node.connect(context.destination);
  const rendered = await context.startRendering();
  const samples = new Float32Array(frames * channels);
  for (let channel = 0; channel < channels; channel++) {
    for (const [frame, sample] of rendered.getChannelData(channel).entries()) {
      samples[frame * channels + channel] = sample;
    }
  }
  return { samples: await base64(samples), capture: await base64(await audio.finishCapture()) };
}

function bytesOf(samples) {
  return Buffer.from(samples.buffer, samples.byteOffset, samples.byteLength);
}

for (const scene of readdirSync(join(PROJECT, "tests/scenes")).filter((name) => name.endsWith(".toml"))) {
  test(`${scene} has the command line's bits, and so has the replay of its capture`, async (test) => {
    const path = join(PROJECT, "tests/scenes", scene);
    tonegraph("pack", path, "-o", "scene.bank");
    tonegraph("render", path, "-o", "scene.wav");
    const expected = samplesOf("scene.wav");
    const format = { bank: "scene.bank", ...formatOf("scene.wav") };
    const frames = expected.length / format.channels + MOST_LATENCY_FRAMES;

    const page = await open(test);
    const made = await page.evaluate(render, { ...format, frames });
    const samples = floats(Buffer.from(made.samples, "base64"));
    assert.ok(expected.some((sample) => Math.abs(sample) > 0.001));
    assert.ok(bytesOf(samples).includes(bytesOf(expected)), "the render differs");

    write("scene.capture", Buffer.from(made.capture, "base64"));
    tonegraph("replay", "scene.capture", "-o", "replay.wav");
    assert.ok(bytesOf(samplesOf("replay.wav")).includes(bytesOf(expected)), "the replay differs");
  });
}
