// The table of plays.

import { choosePlay, chosen } from "./chosen.js";
import { byId, make, makeChoosable, matcher, Rows, setCells, setText } from "./dom.js";

/** @typedef {import("./api.js").Play} Play */

const PAGE_ROWS = 100;

/** @type {[string, keyof Play][]} */
const COLUMNS = [
  ["#", "voice"],
  ["Sound", "sound"],
  ["Bus", "bus"],
  ["State", "state"],
  ["Profile", "profile"],
  ["Age, s", "age_s"],
  ["Priority", "priority"],
  ["Metres", "distance_m"],
];

const search = byId("play-search", HTMLInputElement);
const earlier = byId("earlier-plays", HTMLButtonElement);
const later = byId("later-plays", HTMLButtonElement);
const collator = new Intl.Collator("en", { numeric: true });

/** @type {{ key: keyof Play, direction: 1 | -1 }} */
let sorting = { key: "voice", direction: 1 };
let page = 0;
/** @type {{ plays: number, voices: Play[] }} */
let latest = { plays: 0, voices: [] };
/** @type {Play[]} */
let shown = [];

/**
 * @param {HTMLTableRowElement} row
 * @param {Play} first
 * @returns {(play: Play) => void}
 */
function buildRow(row, first) {
  makeChoosable(row, () => choosePlay(first));
  row.append(...COLUMNS.map(([, key]) => make("td", { className: key === "sound" || key === "bus" ? "name" : "" })));
  return ({ voice, sound, bus, state, profile, age_s, priority, distance_m }) => {
    const figures = [age_s.toFixed(1), `${priority}`, distance_m?.toFixed(1) ?? ""];
    setCells(row, [`${voice}`, sound, bus ?? "", state, profile ?? "", ...figures]);
    row.classList.toggle("chosen", voice === chosen.play?.voice);
    row.classList.toggle("quiet", state === "ended");
  };
}

const rows = new Rows("plays", (/** @type {Play} */ { voice }) => voice, buildRow);

/**
 * @param {Play} one
 * @param {Play} other
 * @returns {number}
 */
function compare(one, other) {
  const [a, b] = [one[sorting.key], other[sorting.key]];
  const order = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a ?? ""}`, `${b ?? ""}`);
  return sorting.direction * order || one.voice - other.voice;
}

/** @returns {void} */
function arrange() {
  const matches = matcher(search);
  const found = latest.voices.filter((play) =>
    matches([play.voice, play.sound, play.bus, play.state, play.profile].join(" ")),
  );
  const lastPage = Math.max(0, Math.ceil(found.length / PAGE_ROWS) - 1);
  page = Math.min(page, lastPage);
  const first = page * PAGE_ROWS;
  shown = found.sort(compare).slice(first, first + PAGE_ROWS);
  rows.show(shown);

  earlier.disabled = page === 0;
  later.disabled = page === lastPage;
  const counts = [`${latest.plays} in all`];
  if (found.length < latest.plays) {
    counts.push(`${found.length} ${search.value ? "found" : "listed"}`);
  }
  if (lastPage > 0) {
    counts.push(`${first + 1} to ${first + shown.length} shown`);
  }
  setText(byId("play-count", HTMLElement), counts.join(", "));
}

/**
 * @param {[string, keyof Play]} column
 * @returns {HTMLTableCellElement}
 */
function buildHead([title, key]) {
  const head = make("th", { ariaSort: key === sorting.key ? "ascending" : null });
  const sort = () => {
    sorting = { key, direction: sorting.key === key && sorting.direction === 1 ? -1 : 1 };
    for (const other of heads) {
      other.ariaSort = null;
    }
    head.ariaSort = sorting.direction === 1 ? "ascending" : "descending";
    arrange();
  };
  head.append(make("button", { className: "link", name: key, onclick: sort }, title));
  return head;
}

/**
 * @param {number} number
 * @returns {void}
 */
function turnTo(number) {
  page = number;
  arrange();
}

const heads = COLUMNS.map(buildHead);
byId("play-heads", HTMLElement).append(...heads);
search.oninput = () => turnTo(0);
earlier.onclick = () => turnTo(page - 1);
later.onclick = () => turnTo(page + 1);

/**
 * Under the pointer, rows keep their places and only their values change.
 *
 * @param {import("./api.js").State} state
 * @returns {void}
 */
export function showPlays(state) {
  latest = state;
  if (rows.body.matches(":hover")) {
    const present = new Map(state.voices.map((play) => [play.voice, play]));
    shown = shown.map((play) => present.get(play.voice) ?? { ...play, state: "ended" });
    rows.show(shown);
  } else {
    arrange();
  }
}
