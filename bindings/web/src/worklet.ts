// The audio thread. Between blocks it runs the engine's control side, for a bounded share of each.

import { Channel, Instance, type Letter, transfer } from "./module.js";
import { PROCESSOR, type ToLoader, type ToWorklet } from "./protocol.js";

const CALL_BATCHES_IN_A_BLOCK = 2;

class Processor extends AudioWorkletProcessor {
  readonly #instance: Instance;
  #loader: MessagePort | undefined;
  #streamer: MessagePort | undefined;
  readonly #calls: Uint8Array[] = [];
  readonly #batches: Letter[][] = [];
  #outbox: Letter[] = [];
  #state: "rendering" | "stopped" | "closed" = "stopped";

  constructor(options: { processorOptions: { module: WebAssembly.Module } }) {
    super();
    this.#instance = new Instance(options.processorOptions.module, (letter) => this.#outbox.push(letter));
    this.port.onmessage = ({ data }: MessageEvent<ToWorklet>): void => this.#hear(() => this.#fromPage(data));
  }

  #fromPage(message: ToWorklet): void {
    if ("calls" in message) {
      this.#calls.push(message.calls);
    } else if ("state" in message) {
      this.#state = message.state;
    } else {
      this.#loader = message.loader;
      this.#streamer = message.streamer;
      this.#loader.onmessage = ({ data }: MessageEvent<Letter[]>): void => this.#hear(() => this.#batches.push(data));
      // A stream's next piece must not wait behind a level's.
      this.#streamer.onmessage = ({ data }: MessageEvent<Letter[]>): void => this.#hear(() => this.#takeAll(data));
    }
  }

  /** While no block is being rendered, there is nothing to interrupt, and nothing else would do the work. */
  #hear(take: () => void): void {
    this.#reporting(() => {
      take();
      while (this.#state === "stopped" && this.#work()) {}
    });
  }

  /** Sends what the module has had to say, which after a trap is its cause. */
  #reporting(work: () => void): void {
    try {
      work();
    } finally {
      this.#sendOutbox();
    }
  }

  /** Does one block's share of the work, and returns whether any is left. */
  #work(): boolean {
    for (const calls of this.#calls.splice(0, CALL_BATCHES_IN_A_BLOCK)) {
      this.#instance.receive(Channel.Calls, calls);
    }
    this.#takeBatch();
    return this.#instance.update() || this.#calls.length > 0 || this.#batches.length > 0;
  }

  #takeBatch(): void {
    const batch = this.#batches[0];
    while (batch && !this.#instance.isBusy) {
      this.#takeAll(batch.splice(0, 1));
      if (batch.length === 0) {
        this.#batches.shift();
        this.#loader?.postMessage("more" satisfies ToLoader);
        return;
      }
    }
  }

  #takeAll(letters: Letter[]): void {
    for (const letter of letters) {
      if (letter.channel === Channel.Delivery || letter.channel === Channel.Setup) {
        this.#instance.receive(letter.channel, letter.bytes);
      } else {
        // A stream's file passes through here, so that it reaches the streamer ahead of any order to decode it.
        this.#outbox.push(letter);
      }
    }
  }

  #sendOutbox(): void {
    if (this.#outbox.length > 0) {
      this.#send(this.#loader, Channel.Request);
      this.#send(this.#streamer, Channel.Order);
      this.#send(this.port, Channel.Capture, Channel.News);
      this.#outbox = [];
    }
  }

  #send(port: MessagePort | undefined, ...channels: Channel[]): void {
    const letters = this.#outbox.filter((letter) => channels.includes(letter.channel));
    if (port && letters.length > 0) {
      transfer(port, letters);
    }
  }

  process(_inputs: Float32Array[][], [output = []]: Float32Array[][]): boolean {
    if (this.#state === "closed") {
      return false;
    }
    this.#state = "rendering";
    this.#reporting(() => {
      this.#work();
      this.#instance.render(output);
    });
    return true;
  }
}

registerProcessor(PROCESSOR, Processor);
