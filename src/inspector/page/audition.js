// Buttons for every sound, state and snapshot.

import { chooseTable } from "./chosen.js";
import { byId, make, matcher, Rows, setText } from "./dom.js";
import { order } from "./orders.js";

/** @typedef {{ kind: "sound" | "state" | "snapshot", name: string, isOn?: boolean, isLine?: boolean }} Item */

const MOST_ROWS = 200;

const search = byId("audition-search", HTMLInputElement);
/** @type {Item[]} */
let items = [];

/**
 * @param {Item} item
 * @returns {[string, string][]} Each button's title and command.
 */
function actionsOf({ kind, name, isLine }) {
  switch (kind) {
    case "sound":
      return [isLine ? ["Say", `say "${name}"`] : ["Play", `play "${name}"`], ["Stop", `stop "sound/${name}"`]];
    case "state":
      return [["Enter", `state "${name}"`]];
    case "snapshot":
      return [
        ["On", `snapshot "${name}" on`],
        ["Off", `snapshot "${name}" off`],
      ];
  }
}

/**
 * @param {HTMLTableRowElement} row
 * @param {Item} item
 * @returns {(item: Item) => void}
 */
function buildRow(row, item) {
  const { kind, name } = item;
  const title =
    kind === "sound" ? make("button", { className: "link", onclick: () => chooseTable(kind, name) }, name) : name;
  const buttons = actionsOf(item).map(([text, line]) =>
    make("button", { name: text, onclick: () => order("console", line) }, text),
  );
  const state = make("td", { className: "quiet" });
  row.dataset[kind] = name;
  row.append(make("td", { className: "name" }, title), state, make("td", {}, ...buttons));
  return ({ isOn }) => setText(state, isOn ? `${kind}, on` : kind);
}

const rows = new Rows(
  "audition",
  (/** @type {Item} */ { kind, name, isLine }) => `${kind} ${name} ${isLine}`,
  buildRow,
);

/** @returns {void} */
function draw() {
  const matches = matcher(search);
  const found = items.filter(({ kind, name }) => matches(`${kind} ${name}`));
  rows.show(found.slice(0, MOST_ROWS));
  search.placeholder = items.length > MOST_ROWS ? `Search all ${items.length}` : "Search";
}

search.oninput = draw;
byId("stop-all", HTMLButtonElement).onclick = () => order("console", "stop all");

/**
 * @param {import("./api.js").Catalogue} catalogue
 * @returns {void}
 */
export function showAudition({ sounds, lines, states, state, snapshots }) {
  const spoken = new Set(lines);
  items = [
    ...states.map((name) => /** @type {Item} */ ({ kind: "state", name, isOn: name === state })),
    ...Object.entries(snapshots).map(([name, isOn]) => /** @type {Item} */ ({ kind: "snapshot", name, isOn })),
    ...sounds.map((name) => /** @type {Item} */ ({ kind: "sound", name, isLine: spoken.has(name) })),
  ];
  draw();
}
