// The way from the worklet to the speakers, which a browser opens only after a gesture.

const GESTURES = ["pointerdown", "pointerup", "keydown", "touchend"];
const FADE_S = 0.03;

/** An `AudioContext` that starts with the first gesture, and can fade out while its tab is hidden. */
export class Speakers {
  readonly context: AudioContext;
  readonly input: GainNode;
  readonly #pausesWhenHidden: boolean;
  readonly #listeners = new AbortController();
  #suspension: ReturnType<typeof setTimeout> | undefined;

  constructor(sampleRate: number, channels: number, pausesWhenHidden: boolean) {
    this.context = new AudioContext({ sampleRate });
    const { destination } = this.context;
    destination.channelCount = Math.min(Math.max(channels, destination.channelCount), destination.maxChannelCount);
    this.input = new GainNode(this.context);
    this.input.connect(destination);
    this.#pausesWhenHidden = pausesWhenHidden;

    const { signal } = this.#listeners;
    for (const gesture of GESTURES) {
      // A game may stop an event on its way up, so it is caught on its way down.
      addEventListener(gesture, () => this.#resume(), { capture: true, signal });
    }
    if (pausesWhenHidden) {
      document.addEventListener("visibilitychange", () => this.#followVisibility(), { signal });
      // One that starts in a hidden tab must not be heard either.
      this.input.gain.value = document.hidden ? 0 : 1;
      this.#followVisibility();
    }
  }

  #resume(): void {
    if (this.context.state !== "running" && !(this.#pausesWhenHidden && document.hidden)) {
      // The browser may refuse, until the next gesture.
      this.context.resume().catch(() => {});
    }
  }

  #followVisibility(): void {
    clearTimeout(this.#suspension);
    const { gain } = this.input;
    const now = this.context.currentTime;
    const present = gain.value;
    gain.cancelScheduledValues(now);
    gain.setValueAtTime(present, now);
    gain.linearRampToValueAtTime(document.hidden ? 0 : 1, now + FADE_S);
    if (document.hidden) {
      this.#suspension = setTimeout(() => this.context.suspend(), 3000 * FADE_S);
    } else {
      this.#resume();
    }
  }

  close(): Promise<void> {
    clearTimeout(this.#suspension);
    this.#listeners.abort();
    return this.context.close();
  }
}
