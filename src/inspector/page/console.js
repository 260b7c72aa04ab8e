// The console, with its history and completion.

import { post } from "./api.js";
import { byId } from "./dom.js";

const LONGEST_LOG = 50_000;
const MOST_SUGGESTIONS = 40;

const line = byId("line", HTMLInputElement);
const log = byId("log", HTMLElement);
/** @type {string[]} */
const history = [];
/** Past the end of the history is the line that is being typed. */
let place = 0;
let draft = "";
/** @type {Map<string, string>} Each verb's usage. */
let usages = new Map();
/** @type {string[]} */
let names = [];

/**
 * @param {string} text
 * @returns {void}
 */
function write(text) {
  log.textContent = `${log.textContent}${text}\n`.slice(-LONGEST_LOG);
  log.scrollTop = log.scrollHeight;
}

/**
 * @param {-1 | 1} step
 * @returns {void}
 */
function recall(step) {
  if (place === history.length) {
    draft = line.value;
  }
  place = Math.max(0, Math.min(history.length, place + step));
  line.value = history[place] ?? draft;
}

/**
 * @param {string} before The line up to the word.
 * @returns {string[]} A verb's keys come with their `=`.
 */
function wordsAfter(before) {
  if (before === "") {
    return [...usages.keys()];
  }
  const [verb = "", ...others] = before.toLowerCase().split(" ");
  const keys = others.length > 1 && before.endsWith(" ") ? usages.get(verb)?.match(/[a-z_]+=/g) : [];
  return [...names, ...(keys ?? [])];
}

/**
 * Completes the last word as far as its candidates agree, and lists them if there are several.
 *
 * @returns {void}
 */
function complete() {
  const start = line.value.search(/[^ =/]*$/);
  const typed = line.value.slice(start).toLowerCase();
  const candidates = [...new Set(wordsAfter(line.value.slice(0, start)))].filter((word) => word.startsWith(typed));
  let shared = candidates[0] ?? typed;
  while (!candidates.every((word) => word.startsWith(shared))) {
    shared = shared.slice(0, -1);
  }
  if (candidates.length === 1 && !shared.endsWith("=")) {
    line.value = `${line.value.slice(0, start)}${shared.includes(" ") ? `"${shared}"` : shared} `;
  } else if (candidates.length > 0) {
    line.value = line.value.slice(0, start) + shared;
  }
  if (candidates.length > 1) {
    write(candidates.sort().slice(0, MOST_SUGGESTIONS).join("  "));
  }
}

line.onkeydown = (event) => {
  if (event.key === "ArrowUp" || event.key === "ArrowDown") {
    event.preventDefault();
    recall(event.key === "ArrowUp" ? -1 : 1);
  } else if (event.key === "Tab" && !event.shiftKey && line.value !== "") {
    event.preventDefault();
    complete();
  }
};

byId("console", HTMLFormElement).onsubmit = async (event) => {
  event.preventDefault();
  const command = line.value;
  line.value = "";
  if (command !== "" && command !== history.at(-1)) {
    history.push(command);
  }
  place = history.length;
  const answer = await post("console", command).catch((error) => `error: ${error.message}`);
  write(`> ${command}\n${answer}`.trimEnd());
};

/**
 * @param {import("./api.js").Catalogue} catalogue
 * @param {string[]} buses
 * @returns {void}
 */
export function learnWords({ verbs, sounds, states, snapshots, other_names }, buses) {
  usages = new Map(verbs);
  names = [...sounds, ...states, ...Object.keys(snapshots), ...other_names, ...buses];
}
