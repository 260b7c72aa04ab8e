// What the page asks the engine to do, one thing at a time, so that a fader's last value is the one that stays.

import { post, Refusal } from "./api.js";
import { setNotice } from "./notices.js";

const NOTICE_MS = 12_000;

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let unanswered = 0;
let given = 0;
let noticeTimer = 0;

/**
 * @param {unknown} [error] Any but a refusal is a lost connection, which has a notice of its own.
 * @returns {void}
 */
function showOutcome(error) {
  setNotice("order", error instanceof Refusal ? error.message : "");
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => setNotice("order", ""), NOTICE_MS);
}

/**
 * A refusal becomes a notice for a while.
 *
 * @param {string} path
 * @param {string} body
 * @returns {void}
 */
export function order(path, body = "") {
  given += 1;
  unanswered += 1;
  queue = queue
    .then(() => post(path, body))
    .then(() => showOutcome(), showOutcome)
    .finally(() => {
      unanswered -= 1;
    });
}

/**
 * @param {import("./api.js").Knob} knob
 * @param {import("./api.js").Value} value
 * @returns {void}
 */
export function tune({ table, parts, key }, value) {
  order("tune", JSON.stringify({ table, parts, key, value }));
}

/**
 * Call it before asking for values. They may be older than the controls' own unless the function that it gives says so.
 *
 * @returns {() => boolean} Whether no order has been under way since.
 */
export function watchOrders() {
  const wasCalm = unanswered === 0;
  const givenThen = given;
  return () => wasCalm && given === givenThen;
}
