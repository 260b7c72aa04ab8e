// What the tests' pages use.

export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

export async function until(isSo) {
  for (const start = performance.now(); !(await isSo()); await sleep(20)) {
    if (performance.now() - start > 60_000) {
      throw new Error(`gave up waiting for ${isSo}`);
    }
  }
}

/** The next event of a name. */
export function next(audio, name) {
  return new Promise((resolve) => audio.on(name, resolve));
}

export function base64(bytes) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.readAsDataURL(new Blob([bytes]));
  });
}

const RECORDER = `registerProcessor("recorder", class extends AudioWorkletProcessor {
  process([channels]) {
    this.port.postMessage(channels);
    return true;
  }
});`;

/** Records what an engine puts out from now on. */
export async function record(audio) {
  await audio.context.audioWorklet.addModule(URL.createObjectURL(new Blob([RECORDER], { type: "text/javascript" })));
  const node = new AudioWorkletNode(audio.context, "recorder", { numberOfOutputs: 0 });
  const channels = [[], []];
  node.port.onmessage = ({ data }) => {
    for (const [number, samples] of data.entries()) {
      channels[number].push(...samples);
    }
  };
  audio.node.connect(node);

  /** The peak of each channel over 0.1 s, once the last call has had 0.4 s to take effect. */
  async function peaks() {
    await audio.console("");
    const end = channels[0].length + 24_000;
    await until(() => channels[0].length >= end);
    return channels.map((samples) => Math.max(...samples.slice(end - 4800, end).map(Math.abs)));
  }
  return { channels, peaks };
}
