// Plays a reference and its render in step, so that a click switches from one to the other at the same sample.

const FADE_S = 0.003;

/** @type {AudioContext | undefined} */
let context;
/** @type {Comparison | undefined} */
let playing;

class Comparison {
  /** @type {HTMLAudioElement[]} */
  #versions;
  /** @type {HTMLButtonElement[]} */
  #buttons;
  /** @type {Promise<{ source: AudioBufferSourceNode, gain: GainNode }[]> | undefined} */
  #voices;

  /** @param {HTMLAudioElement[]} versions Their players make way for buttons. */
  constructor(versions) {
    this.#versions = versions;
    this.#buttons = versions.map((version, number) => button(version.title, () => this.#hear(number)));
    versions[0]?.before(
      ...this.#buttons,
      button("Stop", () => this.stop()),
    );
    for (const version of versions) {
      version.hidden = true;
    }
  }

  /** @param {number} chosen */
  async #hear(chosen) {
    if (playing !== this) {
      playing?.stop();
    }
    playing = this;
    context ??= new AudioContext();
    this.#voices ??= this.#start(context);
    this.#mark(chosen);
    for (const [number, { gain }] of (await this.#voices).entries()) {
      gain.gain.setTargetAtTime(number === chosen ? 1 : 0, context.currentTime, FADE_S);
    }
  }

  /** @param {AudioContext} context */
  async #start(context) {
    const decode = async (/** @type {HTMLAudioElement} */ version) =>
      context.decodeAudioData(await (await fetch(version.src)).arrayBuffer());
    const buffers = await Promise.all(this.#versions.map(decode));
    const start = context.currentTime + 0.05;
    const loopEnd = Math.min(...buffers.map((buffer) => buffer.duration));
    return buffers.map((buffer) => {
      const source = new AudioBufferSourceNode(context, { buffer, loop: true, loopEnd });
      const gain = new GainNode(context, { gain: 0 });
      source.connect(gain).connect(context.destination);
      source.start(start);
      return { source, gain };
    });
  }

  async stop() {
    const voices = this.#voices;
    this.#voices = undefined;
    this.#mark(undefined);
    for (const { source } of (await voices) ?? []) {
      source.stop();
    }
  }

  /** @param {number | undefined} chosen */
  #mark(chosen) {
    for (const [number, button] of this.#buttons.entries()) {
      button.ariaPressed = String(number === chosen);
    }
  }
}

/** @param {string} textContent @param {() => void} onclick */
function button(textContent, onclick) {
  return Object.assign(document.createElement("button"), { textContent, onclick });
}

for (const track of document.querySelectorAll("details")) {
  new Comparison([...track.querySelectorAll("audio")]);
}
