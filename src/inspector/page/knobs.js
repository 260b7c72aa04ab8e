// The values of the chosen bus, ducking rule or sound.

import { ask, Refusal } from "./api.js";
import { chosen } from "./chosen.js";
import { byId, make, Rows, setText } from "./dom.js";
import { brief, titleOf } from "./figures.js";
import { tune, watchOrders } from "./orders.js";

/** @typedef {import("./api.js").Setting} Knob */

const WHOLE_NUMBERS = ["priority", "max_instances", "max_per_emitter"];

const heading = byId("tuned", HTMLElement);
let shownTable = chosen.table;

/**
 * @param {string} key
 * @returns {string}
 */
function stepOf(key) {
  if (WHOLE_NUMBERS.includes(key) || key.endsWith("_m") || key.endsWith("_deg")) {
    return "1";
  }
  if (key.endsWith("_db")) {
    return "0.5";
  }
  return key.endsWith("_ms") || key.endsWith("_hz") ? "10" : "0.05";
}

/**
 * A pair, such as the ends of a random range, has two fields.
 *
 * @param {HTMLTableRowElement} row
 * @param {Knob} knob
 * @returns {(knob: Knob) => void}
 */
function buildKnob(row, knob) {
  const isSwitch = typeof knob.value === "boolean";
  const newField = () =>
    make("input", { type: isSwitch ? "checkbox" : "number", step: stepOf(knob.key), ariaLabel: knob.title });
  const first = newField();
  const second = Array.isArray(knob.value) ? newField() : undefined;
  const fields = second ? [first, second] : [first];
  const fileValue = make("td", { className: "quiet" });
  let isBeingTyped = false;
  row.oninput = () => {
    isBeingTyped = true;
  };
  row.addEventListener("focusout", () => {
    isBeingTyped = false;
  });
  row.onchange = () => {
    isBeingTyped = false;
    if (isSwitch) {
      tune(knob, first.checked);
    } else if (fields.every(({ value }) => value !== "")) {
      tune(knob, second ? [first.valueAsNumber, second.valueAsNumber] : first.valueAsNumber);
    }
  };
  row.dataset.knob = knob.title;
  row.append(make("td", { className: "name mark" }, knob.title), make("td", {}, ...fields), fileValue);

  return ({ value, file_value }) => {
    const isChanged = brief(value) !== brief(file_value);
    row.classList.toggle("changed", isChanged);
    setText(fileValue, isChanged ? `was ${brief(file_value)}` : "");
    for (const [index, field] of fields.entries()) {
      const own = Array.isArray(value) ? value[index] : value;
      if (!isBeingTyped) {
        field.checked = own === true;
        field.value = typeof own === "number" ? brief(own) : "";
        field.placeholder = own === "-inf" ? "−∞" : "";
      }
    }
  };
}

const rows = new Rows(
  "knobs",
  (/** @type {Knob} */ { table, parts, key }) => JSON.stringify([table, parts, key]),
  buildKnob,
);

/** @returns {Promise<void>} */
export async function refreshKnobs() {
  const { table } = chosen;
  if (!table) {
    return;
  }
  if (table !== shownTable) {
    shownTable = table;
    // What was clicked may be a screen below it.
    heading.scrollIntoView({ block: "nearest" });
  }
  const isFresh = watchOrders();
  try {
    /** @type {Knob[]} */
    const knobs = await ask("knobs", table);
    if (isFresh()) {
      setText(heading, titleOf(knobs[0]?.table ?? table));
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
