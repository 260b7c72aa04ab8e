import type { Calls, Command } from "./calls.js";
import type { Pose, RefuseReason, StopReason, Tween } from "./types.js";

/** What commands call their play. `playing.rs` has the same name. */
export const HANDLE = "web/voice";

/** One play of a sound. Once that has ended, calls on it do nothing. */
export class Voice {
  readonly #calls: Calls;
  readonly #number: number;

  /** Why it stopped, or was refused. It never rejects. */
  readonly ended: Promise<StopReason | RefuseReason>;

  /** @internal */
  constructor(calls: Calls, number: number, ended: Promise<StopReason | RefuseReason>) {
    this.#calls = calls;
    this.#number = number;
    this.ended = ended;
  }

  stop(options: { fade_ms?: number } = {}): void {
    this.#steer({ ...options, command: "stop", handle: HANDLE });
  }

  pause(options: { fade_ms?: number } = {}): void {
    this.#steer({ ...options, command: "pause", target: HANDLE });
  }

  resume(options: { fade_ms?: number } = {}): void {
    this.#steer({ ...options, command: "resume", target: HANDLE });
  }

  seek(position_s: number): void {
    this.#steer({ command: "seek", handle: HANDLE, position_s });
  }

  /** Tweens its `gain_db`, `pitch`, `pan` or `tempo`, or keys of its source and effects. */
  set(values: Record<string, number>, tween: Tween = {}): void {
    this.#steer({ ...tween, command: "set", target: HANDLE, values });
  }

  /** Moves a positional play. */
  move(pose: Pose): void {
    this.#steer({ command: "move", target: HANDLE, pose });
  }

  #steer(command: Command): void {
    this.#calls.send({ steer: { voice: this.#number, command } });
  }
}

/** The plays that the page has begun, and that have yet to end. */
export class Voices {
  readonly #calls: Calls;
  readonly #playing = new Map<number, { voice: Voice; end: (reason: StopReason | RefuseReason) => void }>();

  constructor(calls: Calls) {
    this.#calls = calls;
  }

  /** Gives the voice, and the number of its call. */
  start(command: Command): [Voice, number] {
    const number = this.#calls.send({ start: command });
    const { promise, resolve } = Promise.withResolvers<StopReason | RefuseReason>();
    const voice = new Voice(this.#calls, number, promise);
    this.#playing.set(number, { voice, end: resolve });
    return [voice, number];
  }

  get(number: number): Voice | undefined {
    return this.#playing.get(number)?.voice;
  }

  end(number: number, reason: StopReason | RefuseReason): void {
    this.#playing.get(number)?.end(reason);
    this.#playing.delete(number);
  }

  endAll(): void {
    for (const number of this.#playing.keys()) {
      this.end(number, "shutdown");
    }
  }
}
