// What differs from the files, with undoing and saving.

import { byId, setText, textTable } from "./dom.js";
import { brief, titleOf } from "./figures.js";
import { setNotice } from "./notices.js";
import { order } from "./orders.js";

const undo = byId("undo", HTMLButtonElement);
const save = byId("save", HTMLButtonElement);
const showLines = textTable("changes");

undo.onclick = () => order("undo");
save.onclick = () => order("save");
document.addEventListener("keydown", (event) => {
  // A field of text has an undo of its own.
  const isTyping = event.target instanceof HTMLInputElement && ["text", "search"].includes(event.target.type);
  const button = new Map(Object.entries({ s: save, z: isTyping ? undefined : undo })).get(event.key);
  if (button && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    button.click();
  }
});

/**
 * @param {import("./api.js").Change} change
 * @returns {string[]}
 */
function describe({ table, title, value, file_value, file, overridden_by }) {
  const override =
    overridden_by === null ? "" : `, though the game or the console has since set ${brief(overridden_by)}`;
  return [
    titleOf(table),
    `${title}: ${brief(file_value)} → ${brief(value)}${override}`,
    file?.split(/[\\/]/).at(-1) ?? "in no file that can be written",
  ];
}

/**
 * @param {import("./api.js").Tuning} tuning
 * @returns {void}
 */
export function showChanges({ allows_saving, can_undo, changes, dropped }) {
  setNotice("dropped", dropped.length > 0 ? `An edit of the files has taken the place of:\n${dropped.join("\n")}` : "");
  const count = changes.filter(({ file }) => file !== null).length;
  undo.disabled = !can_undo;
  save.disabled = !allows_saving || count === 0;
  setText(save, allows_saving ? `Save${count > 0 ? ` (${count})` : ""}` : "Saving is off");
  save.title = allows_saving ? "" : "The program has not called Inspector::allow_saving.";
  showLines(changes.map(describe));
}
