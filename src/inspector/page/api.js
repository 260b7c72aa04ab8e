// The engine's answers, and the calls that get them.

/** @typedef {number | "-inf"} Decibels */
/** @typedef {[number, number, number]} Point */
/** @typedef {{ min: Point, max: Point }} Box */
/** @typedef {{ kind: "bus" | "duck" | "sound", name: string, level?: string | null }} Table */
/** @typedef {{ table: Table, parts: { key: string }[], key: string }} Knob */
/** @typedef {Decibels | boolean | [number, number]} Value */
/** @typedef {Knob & { title: string, value: Value, file_value: Value }} Setting */
/** @typedef {Setting & { file: string | null, overridden_by: Value | null }} Change */
/** @typedef {{ layer: string, gain_db: Decibels, own_db: Decibels, overrides: boolean, entries: { source: string }[] }} Layer */

/**
 * @typedef {object} Bus
 * @property {string} name
 * @property {number} depth
 * @property {boolean} is_paused
 * @property {boolean} is_paused_itself
 * @property {boolean} has_own_mute
 * @property {boolean} has_players_mute
 * @property {boolean} is_soloed
 * @property {Layer[]} layers
 * @property {Decibels} peak_db
 */

/**
 * @typedef {object} Play
 * @property {number} voice
 * @property {string} sound
 * @property {string | null} bus
 * @property {string} state
 * @property {string | null} profile
 * @property {number} age_s
 * @property {number} priority
 * @property {boolean} is_track
 * @property {number} position_s
 * @property {number | null} length_s
 * @property {Point | null} position
 * @property {number | null} distance_m
 * @property {Point[][]} routes
 */

/**
 * @typedef {object} Status
 * @property {string} release
 * @property {number} time_s
 * @property {{ state: string, fault: string | null, active: { device: { name: string } } | null }} device
 * @property {{ name: string, requested: string, active: string }[]} settings
 * @property {string | null} level
 * @property {boolean} is_muted
 * @property {string | null} reload_fault
 */

/** @typedef {{ name: string, trigger: string, target: string, is_active: boolean, gain_db: Decibels, wins: boolean }} Rule */
/** @typedef {{ name: string, position: Point, facing: Point }} Listener */
/** @typedef {{ listeners: Listener[], zone: string, zones: (Box & { name: string })[], walls: Box[] }} World */
/** @typedef {{ name: string, max_voices: number | null, clip_memory_mb: number | null, bus_voices: Record<string, number> }} Profile */
/** @typedef {{ allows_saving: boolean, can_undo: boolean, changes: Change[], dropped: string[] }} Tuning */

/**
 * @typedef {object} State
 * @property {Status} status
 * @property {Bus[]} buses
 * @property {Rule[]} ducking
 * @property {number} plays
 * @property {Play[]} voices
 * @property {string} music
 * @property {string | null} playlist
 * @property {string[]} dialogue
 * @property {{ text: string, speaker: string | null } | null} subtitle
 * @property {{ capacity: number, in_use: number, peak: number, steals: number, underruns: number }} pool
 * @property {{ clips: number, voice_graphs: number, groups: Record<string, number>, streams: Record<string, number> }} memory
 * @property {Profile | null} profile
 * @property {number} voices_cpu
 * @property {World} world
 * @property {Tuning} tuning
 */

/**
 * @typedef {object} Catalogue
 * @property {string[]} sounds
 * @property {string[]} lines
 * @property {string[]} states
 * @property {string} state
 * @property {string[]} other_names
 * @property {Record<string, boolean>} snapshots
 * @property {[string, string][]} verbs
 */
/** @typedef {{ id: number, time_s: number, began_as: number, event: string, voice?: number } & Record<string, unknown>} Entry */
/** @typedef {{ time_s: number, cpu: number | null, peak_db: Decibels }} Sample */

/** A frozen program accepts a connection, and then says nothing. */
const PATIENCE_MS = 2000;
/** These may have a large graph to lay out, or a disk to wait for. */
const SLOW_PATHS = ["graph.svg", "floor-plan", "save", "console"];
const LONG_PATIENCE_MS = 30_000;

/** An answer other than a success. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} cause
   */
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {string} body
 * @returns {Promise<string>}
 */
export async function post(path, body) {
  const signal = AbortSignal.timeout(SLOW_PATHS.includes(path) ? LONG_PATIENCE_MS : PATIENCE_MS);
  const response = await fetch(path, { method: "POST", body, signal });
  const text = await response.text();
  if (!response.ok) {
    throw new Refusal(response.status, text);
  }
  return text;
}

/**
 * @template Answer
 * @param {string} path
 * @param {unknown} question
 * @returns {Promise<Answer>}
 */
export async function ask(path, question = null) {
  return JSON.parse(await post(path, JSON.stringify(question)));
}
