// What differs from the files, with undoing and saving.

import { byId, setText, textTable } from "./dom.js";
import { brief } from "./figures.js";
import { order } from "./orders.js";

const undo = byId("undo", HTMLButtonElement);
const save = byId("save", HTMLButtonElement);
const showLines = textTable("changes");

undo.onclick = () => order("undo");
save.onclick = () => order("save");

/**
 * @param {import("./api.js").Tuning["changes"][number]} change
 * @returns {string[]}
 */
function describe({ table, item, key, value, file_value, file }) {
  const place = item ? `${item.list} ${item.index + 1}, ` : "";
  return [
    `${table.kind} ${table.name}`,
    `${place}${key}: ${brief(file_value)} → ${brief(value)}`,
    file?.split(/[\\/]/).at(-1) ?? "in no file that can be written",
  ];
}

/**
 * @param {import("./api.js").Tuning} tuning
 * @returns {void}
 */
export function showChanges({ allows_saving, can_undo, changes }) {
  const count = changes.filter(({ file }) => file !== null).length;
  undo.disabled = !can_undo;
  save.disabled = !allows_saving || count === 0;
  setText(save, allows_saving ? `Save${count > 0 ? ` (${count})` : ""}` : "Saving is off");
  save.title = allows_saving ? "" : "The program has not called Inspector::allow_saving.";
  showLines(changes.map(describe));
}
