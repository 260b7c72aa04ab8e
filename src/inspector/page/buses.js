// The mixer.

import { chooseTable, chosen } from "./chosen.js";
import { byId, make, matcher, Rows, setText } from "./dom.js";
import { aboveFloor, decibels, FLOOR_DB } from "./figures.js";
import { order, tune } from "./orders.js";

/** @typedef {import("./api.js").Bus} Bus */
/** @typedef {import("./api.js").State} State */
/** @typedef {{ bus: Bus, changedKeys: string[], hasFreshValues: boolean }} Strip */

const TOP_DB = 12;
const STEP_DB = 0.5;
const INDENT_EM = 1;

const search = byId("bus-search", HTMLInputElement);

const muteAll = byId("mute-all", HTMLInputElement);
muteAll.onchange = () => order("console", muteAll.checked ? "mute all" : "unmute all");

/**
 * @param {string} className
 * @param {string} ariaLabel
 * @param {(isOn: boolean) => void} set
 * @returns {HTMLInputElement}
 */
function toggle(className, ariaLabel, set) {
  const box = make("input", { type: "checkbox", className, ariaLabel });
  box.onchange = () => set(box.checked);
  return box;
}

/**
 * Its range grows to take in a gain that lies beyond it, so that the next step doesn't jump.
 *
 * @param {HTMLInputElement} fader
 * @param {import("./api.js").Decibels} gain
 * @returns {void}
 */
function setFader(fader, gain) {
  const isSilent = gain === "-inf";
  fader.min = `${isSilent || gain > FLOOR_DB ? FLOOR_DB : Math.floor(gain) - 1}`;
  fader.max = `${isSilent || gain <= TOP_DB ? TOP_DB : Math.ceil(gain) + 1}`;
  fader.value = `${isSilent ? FLOOR_DB : gain}`;
}

/**
 * @param {HTMLTableRowElement} row
 * @param {Strip} strip
 * @returns {(strip: Strip) => void}
 */
function buildStrip(row, { bus: { name, layers } }) {
  /** @type {import("./api.js").Table} */
  const table = { kind: "bus", name };
  const title = make("button", { className: "link mark", onclick: () => chooseTable("bus", name) }, name);
  const meter = make("meter", { min: FLOOR_DB, max: 0, high: -3, optimum: -30 });
  const fader = make("input", { type: "range", step: `${STEP_DB}` });
  setFader(fader, layers[0]?.gain_db ?? 0);
  fader.ariaLabel = `Fader of ${name}`;
  fader.oninput = () => {
    tune({ table, parts: [], key: "gain_db" }, fader.value === fader.min ? "-inf" : fader.valueAsNumber);
  };
  const mute = toggle("mute", `Mute ${name}`, (isOn) => tune({ table, parts: [], key: "mute" }, isOn));
  const solo = toggle("solo", `Solo ${name}`, (isOn) => order("console", `${isOn ? "solo" : "unsolo"} "${name}"`));
  const pause = toggle("pause", `Pause ${name}`, (isOn) =>
    order("console", `${isOn ? "pause" : "resume"} "bus/${name}"`),
  );
  const playersMute = toggle("players-mute", `The player's mute of ${name}`, (isOn) => {
    order("console", `${isOn ? "mute" : "unmute"} "${name}"`);
  });

  const titleCell = make("td", { className: "name" }, title);
  const controls = [meter, fader, mute, solo, pause, playersMute].map((control) => make("td", {}, control));
  const layerCells = layers.map(({ layer }) => make("td", { className: layer }));
  const total = make("td", { className: "total" });
  row.dataset.bus = name;
  row.append(titleCell, ...controls, ...layerCells, total);

  return ({ bus, changedKeys, hasFreshValues }) => {
    row.classList.toggle("chosen", chosen.table?.kind === "bus" && chosen.table.name === name);
    titleCell.style.paddingLeft = `${bus.depth * INDENT_EM}em`;
    titleCell.classList.toggle("changed", changedKeys.length > 0);
    fader.classList.toggle("changed", changedKeys.includes("gain_db"));
    mute.classList.toggle("changed", changedKeys.includes("mute"));
    meter.value = aboveFloor(bus.peak_db);
    meter.title = `${decibels(bus.peak_db)} dBFS`;
    showLayers(layerCells, bus.layers);
    setText(total, decibels(bus.layers.at(-1)?.gain_db ?? 0));
    if (hasFreshValues) {
      if (!fader.matches(":active")) {
        setFader(fader, bus.layers[0]?.gain_db ?? 0);
      }
      mute.checked = bus.has_own_mute;
      solo.checked = bus.is_soloed;
      pause.checked = bus.is_paused_itself;
      pause.indeterminate = bus.is_paused && !bus.is_paused_itself;
      playersMute.checked = bus.has_players_mute;
    }
  };
}

/**
 * @param {HTMLElement[]} cells
 * @param {import("./api.js").Layer[]} layers
 * @returns {void}
 */
function showLayers(cells, layers) {
  for (const [index, cell] of cells.entries()) {
    const layer = layers[index];
    if (layer) {
      const overrides = layer.overrides && layer.layer !== "base";
      setText(cell, (overrides ? "= " : "") + decibels(layer.own_db));
      cell.classList.toggle("quiet", layer.own_db === 0 && !overrides);
      cell.title = layer.entries.map(({ source }) => source).join(", ");
    }
  }
}

const rows = new Rows("buses", (/** @type {Strip} */ { bus }) => bus.name, buildStrip);

/**
 * @param {State} state
 * @param {boolean} hasFreshValues Whether it is newer than all that has been done with the controls.
 * @returns {void}
 */
export function showBuses({ buses, tuning, status }, hasFreshValues) {
  const ofBuses = tuning.changes.filter(({ table }) => table.kind === "bus");
  const changes = Map.groupBy(ofBuses, ({ table }) => table.name);
  /** @type {(bus: Bus) => string[]} */
  const changedKeys = (bus) => (changes.get(bus.name) ?? []).map(({ parts, key }) => parts[0]?.key ?? key);
  const matches = matcher(search);
  const found = buses.filter(({ name }) => matches(name));
  rows.show(found.map((bus) => ({ bus, changedKeys: changedKeys(bus), hasFreshValues })));
  if (hasFreshValues) {
    muteAll.checked = status.is_muted;
  }
}
