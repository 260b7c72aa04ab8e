/** What a program can do about an error. These are the names of Rust's `ErrorKind`, and `Crashed` for a trap. */
export type ErrorKind =
  | "UnknownName"
  | "Invalid"
  | "Wiring"
  | "StaleHandle"
  | "ForeignHandle"
  | "EngineDropped"
  | "NotLoaded"
  | "MissingClip"
  | "Backlog"
  | "TooLarge"
  | "FileNotFound"
  | "Io"
  | "BadFile"
  | "UnsupportedVersion"
  | "Device"
  | "Crashed";

/** One thing that is wrong at a line of a file. */
export interface Fault {
  file: string;
  /** It is counted from 1. */
  line: number;
  message: string;
}

export interface Failure {
  kind: ErrorKind;
  message: string;
  faults?: Fault[];
}

/** Why a call failed. Its message is fit to show to whoever wrote the input. */
export class TonegraphError extends Error {
  override readonly name = "TonegraphError";
  readonly kind: ErrorKind;
  /** Each fault that has a place in a project's files. */
  readonly faults: Fault[];

  constructor({ kind, message, faults = [] }: Failure) {
    super(message);
    this.kind = kind;
    this.faults = faults;
  }
}
