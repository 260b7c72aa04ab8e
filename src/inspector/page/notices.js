// What is wrong, at the top of the page.

import { Refusal } from "./api.js";
import { byId, make, setText } from "./dom.js";

/** @type {Map<string, HTMLParagraphElement>} */
const notices = new Map();

/**
 * @param {string} topic
 * @param {string} text Without any, the topic's notice goes.
 * @returns {void}
 */
export function setNotice(topic, text) {
  const notice = notices.get(topic) ?? byId("notices", HTMLElement).appendChild(make("p"));
  notices.set(topic, notice);
  notice.className = topic;
  notice.hidden = text === "";
  setText(notice, text);
}

/**
 * @param {import("./api.js").Status} status
 * @returns {void}
 */
export function showFaults({ reload_fault, device }) {
  setNotice(
    "reload",
    reload_fault ? `The last edit was refused, so the version before it plays on.\n${reload_fault}` : "",
  );
  const silence = device.active ? "" : "No sound card is playing, so the engine keeps time in silence: ";
  setNotice("device", device.fault ? silence + device.fault : "");
}

/**
 * @param {unknown} error
 * @returns {string}
 */
function describeLoss(error) {
  if (error instanceof Refusal && error.status === 403) {
    return "The program has started again, with a new address. Open the one that it has given.";
  }
  if (error instanceof Refusal) {
    return `The program says: ${error.message}.`;
  }
  if (error instanceof DOMException && error.name === "TimeoutError") {
    return "The program does not answer. It may be frozen, or stopped in a debugger.";
  }
  return "The program has quit. When it starts again, open the address that it gives.";
}

/**
 * @param {unknown} error Why the engine could not be asked, or `null` if it has answered.
 * @returns {void}
 */
export function showConnection(error) {
  document.body.classList.toggle("stale", error !== null);
  setNotice("connection", error === null ? "" : `${describeLoss(error)} What is shown is the last that it said.`);
  if (error !== null) {
    setText(byId("summary", HTMLElement), "Not connected");
  }
}
