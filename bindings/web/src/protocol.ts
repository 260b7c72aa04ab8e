// What the page, the worklet and the Workers say to each other.

import type { Failure } from "./error.js";
import type { Letter } from "./module.js";
import type { EngineEvent, Inspection } from "./types.js";

export const PROCESSOR = "tonegraph";

/** What a Worker is told first. Its port leads to the worklet. */
export interface WorkerStart {
  module: WebAssembly.Module;
  port: MessagePort;
}

/** What the loader is told after that. */
export interface Job {
  files: Map<string, Uint8Array>;
  json: string;
}

export type ToWorklet =
  { loader: MessagePort; streamer: MessagePort } | { calls: Uint8Array } | { state: "stopped" | "closed" };

/** The worklet asks the loader for each batch of letters, so that thousands never arrive at once. */
export type ToLoader = Letter[] | "more";

/** `news.rs` has the same types. */
export type News =
  | { news: "format"; value: Format }
  | { news: "loaded"; value: Failure | null }
  | { news: "event"; value: { event: EngineEvent & { voice?: number }; call: number | null } }
  | { news: "answer"; value: { call: number; answer: string | Inspection } }
  | { news: "failed"; value: { call: number; failure: Failure } }
  | { news: "warning"; value: string }
  | { news: "crashed"; value: string };

export interface Format {
  sample_rate: number;
  channels: number;
}
