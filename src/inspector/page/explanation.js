// Why the chosen play is as loud as it is, or what ended it.

import { post } from "./api.js";
import { chosen } from "./chosen.js";
import { byId, setText } from "./dom.js";

const IDLE_LAYER = /^ +\+0\.0 dB {2}bus .* layer$/;

/** @returns {Promise<void>} */
export async function refreshExplanation() {
  if (chosen.play) {
    const lines = (await post("explain", `${chosen.play.voice}`)).split("\n");
    setText(byId("explanation", HTMLElement), lines.filter((line) => !IDLE_LAYER.test(line)).join("\n"));
  }
}
