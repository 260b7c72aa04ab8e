// The page's calls on the worklet.

import { type Failure, TonegraphError } from "./error.js";
import type { ToWorklet } from "./protocol.js";

/** The worklet takes only so many batches between two blocks. */
const CALLS_IN_A_BATCH = 64;

/** A command of the script language, in its serde form. */
export interface Command {
  command: string;
  [key: string]: unknown;
}

/** `playing.rs` has the same type. */
export type Call =
  | { run: Command }
  | { start: Command }
  | { steer: { voice: number; command: Command } }
  | { expire: number }
  | { console: string }
  | "inspect"
  | "finish_capture";

/** JSON would turn a number that is not finite into `null`, which reads as a key that was left out. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (key: string, part: unknown): unknown => {
    if (part === Number.NEGATIVE_INFINITY && key.endsWith("_db")) {
      return "-inf";
    }
    if (typeof part === "number" && !Number.isFinite(part)) {
      const subject = /^\d+$/.test(key) ? "a coordinate" : `\`${key}\``;
      throw new TonegraphError({ kind: "Invalid", message: `${subject} must be a finite number, not ${part}` });
    }
    return part instanceof Float32Array || part instanceof Float64Array ? [...part] : part;
  });
}

interface Question {
  resolve(answer: never): void;
  reject(error: TonegraphError): void;
}

/** Sends calls in order, in batches, and matches answers to them. */
export class Calls {
  readonly #port: MessagePort;
  readonly #encoder = new TextEncoder();
  readonly #questions = new Map<number, Question>();
  readonly #lines: string[] = [];
  #count = 0;
  #ending: TonegraphError | undefined;

  constructor(port: MessagePort) {
    this.#port = port;
  }

  /** Gives the call's number. */
  send(call: Call): number {
    if (this.#ending) {
      throw this.#ending;
    }
    const json = toJson(call);
    if (this.#lines.length === 0) {
      queueMicrotask(() => this.#flush());
    }
    this.#count++;
    this.#lines.push(`${this.#count} ${json}`);
    return this.#count;
  }

  run(command: Command): void {
    this.send({ run: command });
  }

  ask<Answer>(call: Call): Promise<Answer> {
    return new Promise((resolve, reject) => this.#questions.set(this.send(call), { resolve, reject }));
  }

  answer(call: number, answer: unknown): void {
    this.#questions.get(call)?.resolve(answer as never);
    this.#questions.delete(call);
  }

  /** Returns whether anything was waiting for the call. */
  fail(call: number, failure: Failure): boolean {
    this.#questions.get(call)?.reject(new TonegraphError(failure));
    return this.#questions.delete(call);
  }

  /** Fails every call from now on. */
  end(cause: TonegraphError): void {
    this.#ending = cause;
    for (const question of this.#questions.values()) {
      question.reject(cause);
    }
    this.#questions.clear();
  }

  #flush(): void {
    while (this.#lines.length > 0) {
      const calls = this.#encoder.encode(this.#lines.splice(0, CALLS_IN_A_BATCH).join("\n"));
      this.#port.postMessage({ calls } satisfies ToWorklet, [calls.buffer]);
    }
  }
}
