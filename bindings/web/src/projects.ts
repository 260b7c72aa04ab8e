// Loads, reloads and unloads, one after another.

import { toJson } from "./calls.js";
import { type Failure, TonegraphError } from "./error.js";
import { type FileContent, type Files, readFiles, readSource, type Source } from "./files.js";
import type { Job } from "./protocol.js";

export interface LoadOptions {
  /** Whether the scene's script runs, as it does by default. */
  script?: boolean;
}

/** A bank or a scene that has been loaded. */
export interface Project {
  /**
   * Reads it again with some of its files replaced, without a click. After an error, the old version plays on.
   * Without any, a project that came from a URL is fetched again.
   */
  reload(files?: Record<string, FileContent>): Promise<void>;
  /** Takes out its definitions, and frees its memory. */
  unload(): Promise<void>;
}

/** A job for the loader, with the files that it brings. */
interface Order {
  job: object;
  files: Map<string, Uint8Array>;
}

export class Projects {
  readonly #loader: Worker;
  /** The paths of each loaded project's files, by its number. */
  readonly #paths = new Map<number, Set<string>>();
  #count = 0;
  #lastJob: Promise<unknown> = Promise.resolve();
  #underWay: PromiseWithResolvers<void> | undefined;
  #ending: TonegraphError | undefined;

  constructor(loader: Worker) {
    this.#loader = loader;
  }

  /** The first job, which gives the worklet its settings too. */
  async start(setup: object, source: Source | undefined, options: LoadOptions): Promise<Project | undefined> {
    const start = (project?: object): object => ({ ...setup, job: "start", project });
    if (source !== undefined) {
      return this.#open(source, options, start);
    }
    await this.#enqueue(Promise.resolve({ job: start(), files: new Map() }));
    return undefined;
  }

  load(source: Source, options: LoadOptions): Promise<Project> {
    return this.#open(source, options, (project) => ({ ...project, job: "load" }));
  }

  async #open(source: Source, { script = true }: LoadOptions, jobFor: (project: object) => object): Promise<Project> {
    const number = ++this.#count;
    const paths = new Set<string>();
    const order = ({ path, files }: Files, makeJob: (project: object) => object): Order => {
      for (const name of files.keys()) {
        paths.add(name);
      }
      return { job: makeJob({ number, path, script }), files };
    };

    const first = readSource(source);
    this.#paths.set(number, paths);
    await this.#enqueue(first.then((files) => order(files, jobFor))).catch((error: unknown) => {
      // Some of its definitions may have gone in.
      this.#unload(number).catch(() => {});
      throw error;
    });

    const { path } = await first;
    const reload = async (changed?: Record<string, FileContent>): Promise<Order> => {
      if (!this.#paths.has(number)) {
        throw new TonegraphError({ kind: "Invalid", message: `\`${path}\` is not loaded` });
      }
      const files = changed ? { path, files: await readFiles(changed) } : await readSource(source);
      return order(files, (project) => ({ ...project, job: "load" }));
    };
    return { reload: (changed) => this.#enqueue(reload(changed)), unload: () => this.#unload(number) };
  }

  #unload(number: number): Promise<void> {
    const own = [...(this.#paths.get(number) ?? [])];
    this.#paths.delete(number);
    const files = own.filter((path) => ![...this.#paths.values()].some((others) => others.has(path)));
    return this.#enqueue(Promise.resolve({ job: { job: "unload", number, files }, files: new Map() }));
  }

  /** Files are fetched side by side, and jobs are done in the order of their calls. */
  #enqueue(order: Promise<Order>): Promise<void> {
    const earlier = this.#lastJob;
    const outcome = Promise.allSettled([order, earlier]).then(async () => this.#carryOut(await order));
    this.#lastJob = outcome.catch(() => {});
    return outcome;
  }

  #carryOut({ job, files }: Order): Promise<void> {
    if (this.#ending) {
      throw this.#ending;
    }
    const buffers = [...files.values()].map((bytes) => bytes.buffer as ArrayBuffer);
    this.#loader.postMessage({ files, json: toJson(job) } satisfies Job, buffers);
    this.#underWay = Promise.withResolvers();
    return this.#underWay.promise;
  }

  /** Ends the job that is under way. */
  finish(failure: Failure | null): void {
    if (failure) {
      this.#underWay?.reject(new TonegraphError(failure));
    } else {
      this.#underWay?.resolve();
    }
  }

  /** Fails every job from now on. */
  end(cause: TonegraphError): void {
    this.#ending = cause;
    this.#underWay?.reject(cause);
  }
}
