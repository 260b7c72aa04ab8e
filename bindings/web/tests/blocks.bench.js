// Times the worklet's blocks. Its clock has whole milliseconds, so a mean is good only over many blocks.

import { test } from "node:test";
import { writeBanks } from "./banks.js";
import { open, PROJECT, tonegraph } from "./support.js";

/** Runs in the page. */
async function measure() {
  const timer = `
    let times = [];
    const register = registerProcessor;
    register("timer", class extends AudioWorkletProcessor {
      constructor() {
        super();
        this.port.onmessage = () => this.port.postMessage(times.splice(0));
      }
      process() { return true; }
    });
    globalThis.registerProcessor = (name, Processor) => register(name, class extends Processor {
      process(...buffers) {
        const start = Date.now();
        const goesOn = super.process(...buffers);
        times.push(Date.now() - start);
        return goesOn;
      }
    });`;
  const context = new AudioContext({ sampleRate: 48_000 });
  await context.audioWorklet.addModule(URL.createObjectURL(new Blob([timer], { type: "text/javascript" })));
  const { port } = new AudioWorkletNode(context, "timer");
  const takeTimes = () =>
    new Promise((resolve) => {
      port.onmessage = ({ data }) => resolve(data);
      port.postMessage(null);
    });
  const rows = {};
  async function time(name, work) {
    await takeTimes();
    await work();
    const times = await takeTimes();
    rows[name] = {
      blocks: times.length,
      "mean ms": Number((times.reduce((sum, time) => sum + time) / times.length).toFixed(2)),
      "slowest ms": Math.max(...times),
      "over 3 ms": times.filter((time) => time > 3).length,
    };
  }

  const audio = await Tonegraph.start({ project: "game.bank", context });
  audio.node.connect(context.destination);
  audio.play("theme");
  await sleep(2000);
  await time("streamed music", () => sleep(3000));
  let level;
  await time("while the level loads", async () => {
    level = await audio.load("level.bank");
  });
  await level.unload();
  for (let number = 0; number < 256; number++) {
    audio.play("hum", { pitch: 0.7 + number / 400, pose: { at: [Math.sin(number), 0, 3 * Math.cos(number)] } });
  }
  await sleep(2000);
  await time("256 pitched voices in 3D", () => sleep(3000));
  await audio.close();

  const demo = await Tonegraph.start({ project: "demo.bank", context });
  demo.node.connect(context.destination);
  await time("the demo", () => sleep(14_000));
  return rows;
}

test("the worklet's blocks, each of which lasts 2.67 ms", async (test) => {
  writeBanks();
  tonegraph("pack", `${PROJECT}/cli/demo/demo.toml`, "-o", "demo.bank");
  console.table(await (await open(test)).evaluate(measure));
});
