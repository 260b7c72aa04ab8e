// Events in words, and their kinds.

import { brief } from "./figures.js";

/** @typedef {import("./api.js").Entry} Entry */

/** Each has a lane in the chart, and a filter. */
export const KINDS = [
  { name: "plays", colour: "#ffc15e", events: ["started", "stopped", "virtualised", "resumed", "subtitle"] },
  {
    name: "refusals",
    colour: "#ff7b72",
    events: ["refused", "starved", "pool_exhausted", "clip_failed", "command_failed"],
  },
  { name: "ducking", colour: "#d2a8ff", events: ["ducking"] },
  { name: "music", colour: "#6ee7a8", events: ["music_state", "bar", "beat", "marker"] },
  { name: "mixer", colour: "#8fb8ff", events: ["volume_changed", "mute_changed", "layer_changed"] },
  { name: "other", colour: "#9aa5b5", events: [] },
];

const UNSAID_KEYS = ["id", "time_s", "began_as", "event", "frame"];
const FIRST_KEYS = ["voice", "sound", "rule", "bus", "layer", "old_db"];
const LABELS = new Map([
  ["voice", "play"],
  ["old_db", "from dB"],
  ["new_db", "to dB"],
  ["duration_s", "seconds"],
]);
/** Its gains are not the layer's own. */
const LAYER_LABELS = new Map([
  ["old_db", "the bus's total up to that layer, from dB"],
  ["new_db", "to dB"],
]);

/**
 * @param {Entry} entry
 * @returns {number} Its place in `KINDS`.
 */
export function kindOf({ event }) {
  const kind = KINDS.findIndex(({ events }) => events.includes(event));
  return kind < 0 ? KINDS.length - 1 : kind;
}

/**
 * @param {Entry} entry
 * @returns {string}
 */
export function detailsOf(entry) {
  const details = Object.entries(entry).filter(([key, value]) => value !== null && !UNSAID_KEYS.includes(key));
  /** @type {(detail: [string, unknown]) => number} */
  const rank = ([key]) => (FIRST_KEYS.includes(key) ? FIRST_KEYS.indexOf(key) : FIRST_KEYS.length);
  details.sort((a, b) => rank(a) - rank(b));
  const labels = entry.event === "layer_changed" ? LAYER_LABELS : LABELS;
  return details.map(([key, value]) => `${labels.get(key) ?? key}: ${brief(value)}`).join(", ");
}
