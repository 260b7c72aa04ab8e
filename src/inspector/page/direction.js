// The music, the dialogue and the ducking rules.

import { chooseTable } from "./chosen.js";
import { make, Rows, setText, textTable } from "./dom.js";
import { decibels } from "./figures.js";

/** @typedef {import("./api.js").Rule} Rule */

const showLines = textTable("direction");

/**
 * @param {HTMLTableRowElement} row
 * @param {Rule} rule
 * @returns {(rule: Rule) => void}
 */
function buildRule(row, { name }) {
  const title = make("button", { className: "link", onclick: () => chooseTable("duck", name) }, `rule ${name}`);
  const state = make("td");
  row.dataset.rule = name;
  row.append(make("td", {}, title), state);
  return ({ trigger, target, is_active, gain_db, wins }) => {
    const depth = `${decibels(gain_db)} dB, ${wins ? "and wins" : "but is overridden"}`;
    setText(state, `${trigger} ducks ${target}: ${is_active ? depth : "at rest"}`);
  };
}

const rules = new Rows("rules", (/** @type {Rule} */ { name }) => name, buildRule);

/**
 * @param {import("./api.js").Play} track
 * @returns {string[]}
 */
function describeTrack({ sound, position_s, length_s }) {
  return ["track", `${sound}, ${position_s.toFixed(1)}${length_s ? ` of ${length_s.toFixed(1)}` : ""} s`];
}

/**
 * @param {import("./api.js").State} state
 * @returns {void}
 */
export function showDirection({ music, playlist, voices, dialogue, subtitle, ducking }) {
  showLines([
    ["music", playlist ? `${music}, ${playlist}` : music],
    ...voices.filter(({ is_track }) => is_track).map(describeTrack),
    ...dialogue.map((line, index) => [index === 0 ? "saying" : "waiting", line]),
    ...(subtitle ? [["subtitle", subtitle.speaker ? `${subtitle.speaker}: ${subtitle.text}` : subtitle.text]] : []),
  ]);
  rules.show(ducking);
}
