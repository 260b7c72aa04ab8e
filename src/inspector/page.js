// Names and subtitles are users' text, so they only ever go into the page through `textContent` and `fillText`.
"use strict";

const byId = (id) => document.getElementById(id);
/** @param {number | string} db A gain, which is the text "-inf" for silence. */
const decibels = (db) => (typeof db === "number" ? db.toFixed(1) : "−∞");
const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(2)} MiB`;
const percent = (share) => `${(100 * share).toFixed(2)}%`;

/** @type {number | null} The play that is being explained. */
let chosen = null;

/** @param {string} line @returns {Promise<string>} */
async function ask(line) {
  const response = await fetch("console", { method: "POST", body: line });
  return (response.ok ? "" : "error: ") + (await response.text());
}

/** Keeps the rows and their controls, so that a click or a drag survives an update. */
function fill(table, heads, rows, makeRow = () => {}) {
  if (!table.rows.length) {
    table.insertRow().append(...heads.map((textContent) => Object.assign(document.createElement("th"), { textContent })));
  }
  while (table.rows.length > rows.length + 1) table.deleteRow(-1);
  return rows.map((cells, index) => {
    let row = table.rows[index + 1];
    if (!row) {
      row = table.insertRow();
      heads.forEach(() => row.insertCell());
      makeRow(row);
    }
    cells.forEach((text, cell) => {
      if (text !== null && row.cells[cell].textContent !== String(text)) row.cells[cell].textContent = text;
    });
    return row;
  });
}

function addControls(row) {
  const add = (cell, tag, keys) => row.cells[cell].appendChild(Object.assign(document.createElement(tag), keys));
  add(1, "meter", { min: -60, max: 0, high: -3, optimum: -30 });
  const fader = add(2, "input", { type: "range", min: -60, max: 6, step: 0.5, ariaLabel: "Fader" });
  const mute = add(3, "input", { type: "checkbox", ariaLabel: "Mute" });
  fader.oninput = () => ask(`volume "${row.dataset.bus}" gain_db=${fader.value > -60 ? fader.value : "-inf"}`);
  mute.onchange = () => ask(`${mute.checked ? "mute" : "unmute"} "${row.dataset.bus}"`);
}

function showBuses(buses) {
  const heads = ["Bus", "Peak", "Fader", "Mute", "Base", "Level", "Duck", "Loading", "User"];
  const cells = (bus) => ["   ".repeat(bus.depth) + bus.name, null, null, null, ...bus.layers.map((layer) => decibels(layer.gain_db))];
  fill(byId("buses"), heads, buses.map(cells), addControls).forEach((row, index) => {
    const [bus, [meter, fader, mute]] = [buses[index], row.querySelectorAll("meter, input")];
    const inRange = (db) => (typeof db === "number" ? db : -60);
    row.dataset.bus = bus.name;
    meter.value = inRange(bus.peak_db);
    if (document.activeElement !== fader) fader.value = inRange(bus.slider_db);
    mute.checked = bus.is_muted;
    bus.layers.forEach(({ entries }, layer) => (row.cells[4 + layer].title = entries.map(({ source }) => source).join(", ")));
  });
}

function showVoices({ voices }) {
  const cells = (voice) => [voice.voice, voice.sound, voice.bus ?? "", voice.state, voice.distance_m?.toFixed(1) ?? ""];
  const choose = (row) => (row.onclick = () => (chosen = Number(row.cells[0].textContent)));
  fill(byId("voices"), ["#", "Sound", "Bus", "State", "Metres"], voices.map(cells), choose);
}

function showStatus({ status, pool, memory, profile, plays }) {
  const budgets = Object.entries(profile?.bus_voices ?? {}).map(([bus, voices]) => [`voices on ${bus}`, "", voices]);
  fill(byId("status"), ["", "Requested", "Active"], [
    ...status.settings.map(({ name, requested, active }) => [name, requested, active]),
    ["profile", "", profile?.name ?? "none"],
    ...budgets,
    ["pool", "", `${pool.in_use} in use of ${plays} plays; peak ${pool.peak}, ${pool.steals} steals, ${pool.underruns} underruns`],
    ["clips", "", mebibytes(memory.clips)],
    ["voices' graphs", "", mebibytes(memory.voice_graphs)],
    ...Object.entries({ ...memory.groups, ...memory.streams }).map(([name, bytes]) => [name, "", mebibytes(bytes)]),
  ]);
}

function showDirection({ music, playlist, dialogue, ducking }) {
  const rule = (rule) => [`rule ${rule.name}`, `${rule.trigger} ducks ${rule.target}: ${rule.is_active ? decibels(rule.gain_db) + " dB" : "at rest"}`];
  fill(byId("direction"), ["", ""], [
    ["music", playlist ? `${music}, ${playlist}` : music],
    ...dialogue.map((line, index) => [index ? "waiting" : "saying", line]),
    ...ducking.map(rule),
  ]);
}

function showHistory({ history, status }) {
  const brief = (value) => (typeof value === "number" ? Number(value.toFixed(2)) : value);
  const cells = ({ frame, event, ...rest }) => [(frame / status.requested.sample_rate).toFixed(2), event, Object.values(rest).map(brief).join(", ")];
  fill(byId("history"), ["Seconds", "Event", ""], history.slice(-60).reverse().map(cells));
}

function showNodes({ nodes, voices_cpu }) {
  const busiest = nodes.toSorted((a, b) => (b.cpu ?? -1) - (a.cpu ?? -1));
  const cells = (node) => [node.name, node.kind, node.cpu === null ? "idle" : percent(node.cpu)];
  fill(byId("nodes"), ["Node", "Kind", "Of a core"], [["all voices", "", percent(voices_cpu)], ...busiest.map(cells)]);
}

function showMap({ world, voices }) {
  const canvas = byId("map"), pen = canvas.getContext("2d"), centre = world.listeners[0].position;
  const placed = voices.filter((voice) => voice.position);
  const heard = placed.filter((voice) => voice.state !== "virtual").map((voice) => voice.position);
  const reach = Math.max(12, ...heard.map(([x, , z]) => Math.max(Math.abs(x - centre[0]), Math.abs(z - centre[2]))));
  const scale = (0.45 * canvas.height) / reach;
  const at = ([x, , z]) => [canvas.width / 2 + (x - centre[0]) * scale, canvas.height / 2 + (z - centre[2]) * scale];
  const box = ({ min: low, max: high }) => [...at(low), (high[0] - low[0]) * scale, Math.max(2, (high[2] - low[2]) * scale)];
  const dot = (position, colour, label) => {
    const [x, y] = at(position);
    pen.fillStyle = colour;
    pen.fill(new Path2D(`M${x - 7} ${y}a7 7 0 1 0 14 0a7 7 0 1 0 -14 0`));
    pen.fillText(label, x + 12, y + 7);
  };
  pen.reset();
  Object.assign(pen, { font: "20px system-ui, sans-serif", lineWidth: 2 });
  for (const zone of world.zones) {
    pen.strokeStyle = pen.fillStyle = zone.name === world.zone ? "#8fb8ff" : "#5d6b80";
    pen.strokeRect(...box(zone));
    pen.fillText(zone.name, box(zone)[0] + 8, box(zone)[1] + box(zone)[3] - 10);
  }
  pen.fillStyle = "#c9ced6";
  world.walls.forEach((wall) => pen.fillRect(...box(wall)));
  placed.forEach((voice, index) => dot(voice.position, voice.state === "virtual" ? "#6b7482" : "#ffc15e", index < 24 ? voice.sound : ""));
  for (const { name, position, facing } of world.listeners) {
    dot(position, (pen.strokeStyle = "#6ee7a8"), name);
    pen.stroke(new Path2D(`M${at(position).join(" ")}l${28 * facing[0]} ${28 * facing[2]}`));
  }
}

async function refresh() {
  try {
    const state = await (await fetch("state")).json();
    const { release, time_s, device, level } = state.status;
    byId("summary").textContent = `${release} · ${time_s.toFixed(1)} s · ${device.state} on ${device.active?.device.name ?? "no device"} · level ${level ?? "none"} · zone ${state.world.zone}`;
    showBuses(state.buses);
    [showVoices, showStatus, showDirection, showHistory, showNodes, showMap].forEach((show) => show(state));
    if (chosen !== null) {
      const lines = (await ask(`explain ${chosen}`)).split("\n");
      byId("explanation").textContent = lines.filter((line) => !/^ +\+0\.0 dB  bus .* layer$/.test(line)).join("\n");
    }
  } catch {
    byId("summary").textContent = "The engine does not answer.";
  }
  setTimeout(refresh, 150);
}

byId("console").onsubmit = async (event) => {
  event.preventDefault();
  const [line, log] = [byId("line").value, byId("log")];
  byId("line").value = "";
  const answer = await ask(line).catch(() => "error: the engine does not answer");
  log.textContent = `${log.textContent}> ${line}\n${answer}${answer && "\n"}`.slice(-50000);
  log.scrollTop = log.scrollHeight;
};
refresh();
