/**
 * The tonegraph audio engine, in an AudioWorklet.
 *
 * ```ts
 * const audio = await Tonegraph.start({ project: "game.bank" });
 * audio.play("door", { pose: { at: [2, 0, -5] } });
 * ```
 */

import type { Command } from "./calls.js";
import { Emitter } from "./emitter.js";
import { TonegraphError } from "./error.js";
import type { Source } from "./files.js";
import type { LoadOptions, Project } from "./projects.js";
import { type Output, type PageEvent, type StartOptions, Threads } from "./threads.js";
import type { EmitterOptions, EngineEvent, EventName, Inspection, LinePriority, PlayOptions, Pose } from "./types.js";
import { HANDLE, type Voice } from "./voice.js";

export type { ErrorKind, Fault } from "./error.js";
export type { FileContent, Source } from "./files.js";
export type * from "./types.js";
export type { Emitter, LoadOptions, PageEvent, Project, StartOptions, Voice };
export { TonegraphError };

/** A one-shot waits this long for the browser to allow sound, which is enough for that of the click that does. */
const PATIENCE_MS = 250;

export interface AttachedPlayOptions extends PlayOptions {
  emitter?: Emitter;
}

/** What the listeners of each name are given. `event` has every event, and `error` the calls that have failed. */
export type Notices = { [Name in EventName]: PageEvent<EngineEvent<Name>> } & {
  event: PageEvent;
  error: TonegraphError;
};

/** An engine. Calls take effect in order. One that returns no promise reports its failure to the listeners of `error`. */
export class Tonegraph {
  readonly #threads: Threads;
  readonly #output: Output;
  readonly #listeners = new Map<string, Set<(notice: never) => void>>();

  /** The project that it was started with. */
  readonly project: Project | undefined;

  private constructor(threads: Threads, output: Output, project: Project | undefined) {
    this.#threads = threads;
    this.#output = output;
    this.project = project;
    threads.onEvent = (event): void => {
      this.#tell(event.event, event);
      this.#tell("event", event);
    };
    threads.onError = (error): void => {
      if (!this.#tell("error", error)) {
        console.error(error);
      }
    };
  }

  /** Starts an engine. It needs no gesture for that, and is heard from the first one on. */
  static async start(options: StartOptions = {}): Promise<Tonegraph> {
    const threads = new Threads();
    try {
      return new Tonegraph(threads, ...(await threads.start(options)));
    } catch (error) {
      await threads.end(closed());
      throw error;
    }
  }

  get context(): BaseAudioContext {
    return this.#output.context;
  }

  /** The engine's output, for an analyser or a graph of your own. */
  get node(): AudioNode {
    return this.#output.node;
  }

  /** Loads a bank or a scene while the rest plays on. It resolves once the clips are there. */
  load(source: Source, options: LoadOptions = {}): Promise<Project> {
    return this.#threads.projects.load(source, options);
  }

  /** Adds a listener, and gives the function that removes it. */
  on<Name extends keyof Notices>(name: Name, listener: (notice: Notices[Name]) => void): () => void {
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  /** Returns whether anything listens. */
  #tell(name: string, notice: unknown): boolean {
    const listeners = [...(this.#listeners.get(name) ?? [])];
    for (const listener of listeners) {
      try {
        listener(notice as never);
      } catch (error) {
        // The events behind this one must still arrive.
        reportError(error);
      }
    }
    return listeners.length > 0;
  }

  play(sound: string, options: AttachedPlayOptions = {}): Voice {
    const [voice, number] = this.#output.voices.start({ ...playKeys(sound, options), command: "play" });
    if (this.context instanceof AudioContext && this.context.state !== "running") {
      // Otherwise every footstep so far would sound at once with the first click.
      const expiry = setTimeout(() => this.#expire(number), PATIENCE_MS);
      voice.ended.then(() => clearTimeout(expiry));
    }
    return voice;
  }

  #expire(voice: number): void {
    if (this.context.state !== "running") {
      this.#output.calls.send({ expire: voice });
    }
  }

  /** Queues a line of dialogue. */
  say(line: string, priority: LinePriority = "normal", options: AttachedPlayOptions = {}): Voice {
    return this.#output.voices.start({ command: "say", line: playKeys(line, options), priority })[0];
  }

  addEmitter(options: EmitterOptions = {}): Emitter {
    return new Emitter(this.#output.calls, options);
  }

  /** Moves the main listener, or the one of this name, which is added if need be. */
  setListener(pose: Pose, name?: string): void {
    this.#run({ command: "listener", name, pose });
  }

  /** Sets a game parameter, for every emitter that has no value of its own. */
  setParameter(name: string, value: number): void {
    this.#run({ command: "parameter", name, value });
  }

  /** Sets the game's state, which picks the music. */
  setState(tag: string): void {
    this.#run({ command: "state", tag });
  }

  /** Moves one of the player's sliders. */
  setVolume(bus: string, gain_db: number): void {
    this.#run({ command: "volume", bus, gain_db });
  }

  setSnapshot(name: string, on: boolean): void {
    this.#run({ command: "mix", change: { use_snapshot: { name, on } } });
  }

  /** Goes over to a level's mix, zones and sounds. `level_ready` says when its clips are there. */
  setLevel(name: string): void {
    this.#run({ command: "mix", change: { load_level: name } });
  }

  setLocale(locale: string): void {
    this.#run({ command: "locale", locale });
  }

  /** Sets how far the portals, walls and meshes of one name are open, from 0 to 1. */
  setOpenness(name: string, openness: number): void {
    this.#run({ command: "open", name, openness });
  }

  #run(command: Command): void {
    this.#output.calls.run(command);
  }

  /** Runs any line of the script language, or asks a question such as `explain door`. */
  console(line: string): Promise<string> {
    return this.#output.calls.ask({ console: line });
  }

  inspect(): Promise<Inspection> {
    return this.#output.calls.ask("inspect");
  }

  /** Ends the capture, and gives the file that `tonegraph replay` renders. The sound may drop out while it is written. */
  async finishCapture(): Promise<Uint8Array<ArrayBuffer>> {
    await this.#output.calls.ask("finish_capture");
    const { capture = new Uint8Array() } = this.#threads;
    this.#threads.capture = undefined;
    return capture;
  }

  /** Ends the engine and its threads. */
  close(): Promise<void> {
    return this.#threads.end(closed());
  }
}

function playKeys(sound: string, { emitter, ...options }: AttachedPlayOptions): object {
  return { ...options, sound, handle: HANDLE, emitter: emitter?.name };
}

function closed(): TonegraphError {
  return new TonegraphError({ kind: "EngineDropped", message: "the engine has been closed" });
}
