// The last minutes, or a whole capture.

import { ask } from "./api.js";
import { Chart, canvas } from "./chart.js";
import { choosePlay, chosen } from "./chosen.js";
import { byId, make, makeChoosable, matcher, Rows, setText } from "./dom.js";
import { detailsOf, KINDS, kindOf } from "./events.js";

/** @typedef {import("./api.js").Entry} Entry */
/** @typedef {import("./api.js").Sample} Sample */
/** @typedef {import("./chart.js").Item} Item */

const MOST_ROWS = 200;

const pause = byId("timeline-pause", HTMLInputElement);
const scroller = byId("timeline-end", HTMLInputElement);
const search = byId("timeline-search", HTMLInputElement);
const filters = KINDS.map(({ name }) => make("input", { type: "checkbox", name, checked: true, onchange: draw }));

/** @type {Item[]} In the order of their ids. */
let items = [];
/** @type {Sample[]} */
let samples = [];
let meteredBus = "master";
/** The time at which the view ends. */
let end_s = 0;
let chart = new Chart([], 0);

/**
 * @param {Entry} entry
 * @returns {void}
 */
function choose({ voice, sound }) {
  if (voice !== undefined) {
    choosePlay({ voice, sound: `${sound ?? ""}`, bus: null });
  }
}

/**
 * @param {HTMLTableRowElement} row
 * @param {Item} item
 * @returns {() => void}
 */
function buildRow(row, { entry, details }) {
  makeChoosable(row, () => choose(entry));
  row.dataset.event = entry.event;
  row.append(
    make("td", {}, entry.time_s.toFixed(2)),
    make("td", {}, entry.event.replaceAll("_", "\u00a0")),
    make("td", { className: "name" }, details),
  );
  return () => row.classList.toggle("chosen", chosen.play !== null && entry.voice === chosen.play.voice);
}

const rows = new Rows("events", (/** @type {Item} */ { entry }) => entry.id, buildRow);

/** @returns {void} */
function draw() {
  const matches = matcher(search);
  const found = items.filter(
    ({ entry, kind, details }) =>
      entry.time_s <= end_s && filters[kind]?.checked && matches(`${entry.event} ${details}`),
  );
  chart = new Chart(found, end_s);
  chart.draw(samples, meteredBus);
  rows.show(found.slice(-MOST_ROWS).reverse());
  const cut = found.length > MOST_ROWS ? `, of which the last ${MOST_ROWS} are listed` : "";
  setText(byId("event-count", HTMLElement), `${found.length} up to ${end_s.toFixed(1)} s${cut}`);
}

byId("timeline-kinds", HTMLElement).append(...filters.map((filter) => make("label", {}, filter, filter.name)));
search.oninput = draw;
scroller.oninput = () => {
  pause.checked = true;
  end_s = scroller.valueAsNumber;
  draw();
};
canvas.onmousemove = (event) => {
  const item = chart.itemAt(event);
  canvas.title = item ? `${item.entry.event}, ${item.details}` : "";
};
canvas.onclick = (event) => {
  const item = chart.itemAt(event);
  if (item) {
    choose(item.entry);
  }
};

/** @returns {Promise<void>} */
async function fetchNews() {
  const bus = chosen.table?.kind === "bus" ? chosen.table.name : meteredBus;
  const kept = bus === meteredBus ? samples : [];
  const known = { last_id: items.at(-1)?.entry.id ?? 0, last_sample_s: kept.at(-1)?.time_s ?? -1, bus };
  /** @type {{ first_id: number, start_s: number, entries: Entry[], samples: Sample[] }} */
  const news = await ask("timeline", known);

  // The steps of one move of a fader replace each other, and the page may have missed some.
  const moves = new Set(news.entries.map(({ began_as }) => began_as));
  items = items
    .filter(({ entry }) => entry.id >= news.first_id && !moves.has(entry.began_as))
    .concat(news.entries.map((entry) => ({ entry, kind: kindOf(entry), details: detailsOf(entry) })));
  samples = kept.filter(({ time_s }) => time_s >= news.start_s).concat(news.samples);
  meteredBus = bus;
  scroller.min = `${news.start_s}`;
}

/** @returns {Promise<void>} */
export async function refreshTimeline() {
  await fetchNews();
  const latest_s = Math.max(samples.at(-1)?.time_s ?? 0, ...items.slice(-MOST_ROWS).map(({ entry }) => entry.time_s));
  scroller.max = `${Math.ceil(latest_s * 10) / 10}`;
  if (!pause.checked && !canvas.matches(":hover") && !rows.body.matches(":hover")) {
    end_s = latest_s;
    scroller.value = scroller.max;
    draw();
  }
}
