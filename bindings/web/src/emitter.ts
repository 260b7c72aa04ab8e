import type { Calls } from "./calls.js";
import type { EmitterOptions, Pose } from "./types.js";

/** Something that sounds can attach to. */
export class Emitter {
  static #count = 0;
  readonly #calls: Calls;

  /** What the console calls it. */
  readonly name = `web/emitter.${++Emitter.#count}`;

  /** @internal */
  constructor(calls: Calls, options: EmitterOptions) {
    this.#calls = calls;
    calls.run({ command: "add_emitter", name: this.name, emitter: options });
  }

  /** Moves it, and all that plays on it. */
  move(pose: Pose): void {
    this.#calls.run({ command: "move", target: this.name, pose });
  }

  /** Adds a context tag for the variants of its sounds, or removes one. */
  tag(tag: string, on = true): void {
    this.#calls.run({ command: "tag_emitter", name: this.name, tag, on });
  }

  /** Sets a game parameter for its sounds alone. */
  setParameter(name: string, value: number): void {
    this.#calls.run({ command: "parameter", name, value, emitter: this.name });
  }

  /** Stops its loops, and lets its one-shots play out. */
  remove(): void {
    this.#calls.run({ command: "remove_emitter", name: this.name });
  }
}
