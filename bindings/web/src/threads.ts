// One engine's threads, from their start to their end, and the news that comes from them.

import { Calls } from "./calls.js";
import { type ErrorKind, TonegraphError } from "./error.js";
import { download, type Source } from "./files.js";
import { Channel, type Letter } from "./module.js";
import { type LoadOptions, type Project, Projects } from "./projects.js";
import { type Format, type News, PROCESSOR, type ToWorklet, type WorkerStart } from "./protocol.js";
import { Speakers } from "./speakers.js";
import type { EngineEvent, RefuseReason, Settings } from "./types.js";
import { type Voice, Voices } from "./voice.js";

export interface StartOptions extends LoadOptions {
  /** A first project to load. */
  project?: Source;
  /** By default they are that project's `[engine]` table. */
  settings?: Settings;
  /** What a hidden tab does. By default it fades out and stops the engine's clock. */
  whenHidden?: "pause" | "play";
  /** A context of your own, at whose rate the engine then runs. Connecting `node`, and resuming it, are left to you. */
  context?: BaseAudioContext;
  /** Records the whole run, for `finishCapture`. */
  capture?: boolean;
}

/** An event, with its play if the page began that. */
export type PageEvent<Event = EngineEvent> = Event & { voice?: Voice };

/** Why a play is refused, by the error that its call gave. */
const REFUSALS: Partial<Record<ErrorKind, RefuseReason>> = {
  UnknownName: "unknown_sound",
  NotLoaded: "not_loaded",
  MissingClip: "missing_clip",
  Backlog: "backlog",
};

/** All that exists once the engine's format is known. */
export interface Output {
  context: BaseAudioContext;
  node: AudioWorkletNode;
  calls: Calls;
  voices: Voices;
  speakers: Speakers | undefined;
}

let compiled: Promise<WebAssembly.Module> | undefined;

/** A server may not know the type of `.wasm` files, which compiling them as they stream would need. */
async function compile(): Promise<WebAssembly.Module> {
  const response = await download(new URL("./tonegraph.wasm", import.meta.url));
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Threads {
  // Bundlers find a Worker's script only in exactly this form.
  readonly #loader = new Worker(new URL("./loader.js", import.meta.url), { type: "module" });
  readonly #streamer = new Worker(new URL("./streamer.js", import.meta.url), { type: "module" });
  readonly #format = Promise.withResolvers<Format>();
  readonly #decoder = new TextDecoder();
  #output: Output | undefined;
  #hasEnded = false;
  readonly projects = new Projects(this.#loader);
  capture: Uint8Array<ArrayBuffer> | undefined;
  onEvent: (event: PageEvent) => void = () => {};
  onError: (error: TonegraphError) => void = (error) => console.error(error);

  async start(options: StartOptions): Promise<[Output, Project | undefined]> {
    if (!isSecureContext) {
      const message = "browsers have AudioWorklet only on pages that come over HTTPS or from localhost";
      throw new TonegraphError({ kind: "Device", message });
    }
    compiled ??= compile();
    const module = await compiled.catch((error: unknown) => {
      compiled = undefined;
      throw error;
    });
    const ports = {
      loader: this.#startWorker(this.#loader, module),
      streamer: this.#startWorker(this.#streamer, module),
    };

    const { settings, context, capture = false } = options;
    const setup = { settings, capture, sample_rate: context?.sampleRate };
    const project = this.projects.start(setup, options.project, options);
    project.catch(this.#format.reject);
    const format = await this.#format.promise;

    const output = await this.#openOutput(module, format, options);
    output.node.port.postMessage(ports satisfies ToWorklet, Object.values(ports));
    return [output, await project];
  }

  /** Gives the port by which the worklet reaches it. */
  #startWorker(worker: Worker, module: WebAssembly.Module): MessagePort {
    const { port1, port2 } = new MessageChannel();
    worker.onmessage = ({ data }: MessageEvent<Letter[]>): void => this.#read(data);
    worker.onerror = (event: ErrorEvent): void => this.#crash(event.message ?? "a Worker's script can't be loaded");
    worker.postMessage({ module, port: port1 } satisfies WorkerStart, [port1]);
    return port2;
  }

  async #openOutput(module: WebAssembly.Module, format: Format, options: StartOptions): Promise<Output> {
    const speakers = options.context
      ? undefined
      : new Speakers(format.sample_rate, format.channels, options.whenHidden !== "play");
    const context = options.context ?? (speakers as Speakers).context;
    await context.audioWorklet.addModule(new URL("./worklet.js", import.meta.url)).catch(async (cause: Error) => {
      await speakers?.close();
      throw new TonegraphError({ kind: "Device", message: `the worklet can't be started: ${cause.message}` });
    });
    const node = new AudioWorkletNode(context, PROCESSOR, {
      numberOfInputs: 0,
      outputChannelCount: [format.channels],
      processorOptions: { module },
    });
    node.port.onmessage = ({ data }: MessageEvent<Letter[]>): void => this.#read(data);
    node.onprocessorerror = (): void => this.#crash("the worklet has stopped");
    context.addEventListener("statechange", () => {
      if (context.state !== "running" && !this.#hasEnded) {
        node.port.postMessage({ state: "stopped" } satisfies ToWorklet);
      }
    });
    if (speakers) {
      node.connect(speakers.input);
    }
    const calls = new Calls(node.port);
    this.#output = { context, node, calls, voices: new Voices(calls), speakers };
    return this.#output;
  }

  #read(letters: Letter[]): void {
    for (const { channel, bytes } of letters) {
      if (channel === Channel.Capture) {
        this.capture = bytes;
      } else {
        this.#hear(JSON.parse(this.#decoder.decode(bytes)) as News);
      }
    }
  }

  #hear({ news, value }: News): void {
    const output = this.#output;
    switch (news) {
      case "format":
        this.#format.resolve(value);
        break;
      case "loaded":
        this.projects.finish(value);
        break;
      case "event": {
        const { event, call } = value;
        const voice = call === null ? undefined : output?.voices.get(call);
        if (call !== null && (event.event === "stopped" || event.event === "refused")) {
          output?.voices.end(call, event.reason);
        }
        this.onEvent({ ...event, voice } as PageEvent);
        break;
      }
      case "answer":
        output?.calls.answer(value.call, value.answer);
        break;
      case "failed":
        output?.voices.end(value.call, REFUSALS[value.failure.kind] ?? "invalid");
        if (!output?.calls.fail(value.call, value.failure)) {
          this.onError(new TonegraphError(value.failure));
        }
        break;
      case "warning":
        console.warn(value);
        break;
      case "crashed":
        this.#crash(value);
        break;
    }
  }

  #crash(message: string): void {
    if (!this.#hasEnded) {
      const error = new TonegraphError({ kind: "Crashed", message });
      this.end(error);
      this.onError(error);
    }
  }

  /** Ends the threads. Whatever is waiting for them fails with `cause`, as does every later call. */
  async end(cause: TonegraphError): Promise<void> {
    if (this.#hasEnded) {
      return;
    }
    this.#hasEnded = true;
    this.#loader.terminate();
    this.#streamer.terminate();
    this.projects.end(cause);
    this.#output?.calls.end(cause);
    this.#output?.voices.endAll();
    this.#output?.node.port.postMessage({ state: "closed" } satisfies ToWorklet);
    this.#output?.node.disconnect();
    await this.#output?.speakers?.close();
  }
}
