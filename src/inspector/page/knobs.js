// The values of the chosen bus, ducking rule or sound.

import { ask, Refusal } from "./api.js";
import { chosen } from "./chosen.js";
import { byId, make, Rows, setText } from "./dom.js";
import { brief } from "./figures.js";
import { tune, watchOrders } from "./orders.js";

/** @typedef {import("./api.js").Setting & { label: string }} Knob */

const heading = byId("tuned", HTMLElement);

/**
 * @param {string} key
 * @returns {string}
 */
function stepOf(key) {
  if (key.endsWith("_db")) {
    return "0.5";
  }
  return key.endsWith("_ms") || key.endsWith("_hz") ? "10" : "0.05";
}

/**
 * @param {HTMLTableRowElement} row
 * @param {Knob} knob
 * @returns {(knob: Knob) => void}
 */
function buildKnob(row, knob) {
  const isSwitch = typeof knob.value === "boolean";
  const name = `${knob.label} ${knob.key}`.trim();
  const input = make("input", { type: isSwitch ? "checkbox" : "number", step: stepOf(knob.key), ariaLabel: name });
  const fileValue = make("td", { className: "quiet" });
  let isBeingTyped = false;
  input.oninput = () => {
    isBeingTyped = true;
  };
  input.onblur = () => {
    isBeingTyped = false;
  };
  input.onchange = () => {
    isBeingTyped = false;
    if (isSwitch || input.value !== "") {
      tune(knob, isSwitch ? input.checked : input.valueAsNumber);
    }
  };
  row.dataset.knob = name;
  row.append(make("td", { className: "name mark" }, name), make("td", {}, input), fileValue);

  return ({ value, file_value }) => {
    const isChanged = brief(value) !== brief(file_value);
    row.classList.toggle("changed", isChanged);
    setText(fileValue, isChanged ? `was ${brief(file_value)}` : "");
    if (!isBeingTyped) {
      input.checked = value === true;
      input.value = typeof value === "number" ? brief(value) : "";
      input.placeholder = value === "-inf" ? "−∞" : "";
    }
  };
}

const rows = new Rows(
  "knobs",
  (/** @type {Knob} */ { table, item, key }) => JSON.stringify([table, item, key]),
  buildKnob,
);

/** @returns {Promise<void>} */
export async function refreshKnobs() {
  const { table } = chosen;
  if (!table) {
    return;
  }
  const isFresh = watchOrders();
  try {
    /** @type {Knob[]} */
    const knobs = await ask("knobs", table);
    if (isFresh()) {
      setText(heading, `${table.kind} ${table.name}`);
      rows.show(knobs);
    }
  } catch (error) {
    if (!(error instanceof Refusal)) {
      throw error;
    }
    setText(heading, error.message);
    rows.show([]);
  }
}
