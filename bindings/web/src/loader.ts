// The Worker that parses projects, builds their geometry and decodes their clips.

import { Channel, Instance, type Letter, transfer } from "./module.js";
import type { Job, ToLoader, WorkerStart } from "./protocol.js";

/** The worklet takes in one batch between two blocks. */
const BATCH_BYTES = 128 << 10;
const BATCH_LETTERS = 24;
const BATCHES_UNDER_WAY = 2;

/** The letters for the worklet, which go only as fast as it asks for them. */
class Outbox {
  readonly #port: MessagePort;
  readonly #batches: Letter[][] = [];
  #lastBatchBytes = 0;
  #credit = BATCHES_UNDER_WAY;

  constructor(port: MessagePort) {
    this.#port = port;
  }

  add(letter: Letter): void {
    const last = this.#batches.at(-1);
    if (last && last.length < BATCH_LETTERS && this.#lastBatchBytes + letter.bytes.length <= BATCH_BYTES) {
      last.push(letter);
      this.#lastBatchBytes += letter.bytes.length;
    } else {
      this.#batches.push([letter]);
      this.#lastBatchBytes = letter.bytes.length;
    }
  }

  allowOneMore(): void {
    this.#credit++;
  }

  send(): void {
    for (const batch of this.#batches.splice(0, this.#credit)) {
      transfer(this.#port, batch);
      this.#credit--;
    }
  }
}

self.onmessage = ({ data: { module, port } }: MessageEvent<WorkerStart>): void => {
  const outbox = new Outbox(port);
  const instance = new Instance(module, (letter) =>
    letter.channel === Channel.News ? transfer(self, [letter]) : outbox.add(letter),
  );
  const encoder = new TextEncoder();

  self.onmessage = ({ data: job }: MessageEvent<Job>): void => {
    for (const [path, bytes] of job.files) {
      instance.receive(Channel.File, encoder.encode(`${path}\0`), bytes);
    }
    instance.receive(Channel.Job, encoder.encode(job.json));
    outbox.send();
  };

  port.onmessage = ({ data }: MessageEvent<ToLoader>): void => {
    if (data === "more") {
      outbox.allowOneMore();
    } else {
      for (const letter of data) {
        instance.receive(letter.channel, letter.bytes);
      }
    }
    outbox.send();
  };
};
