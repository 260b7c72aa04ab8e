// A small game, and a level of 96,800 triangles, 1,000 sounds and two minutes of audio.

import { tonegraph, write, writeTone } from "./support.js";

const GAME = `
engine = { limiter = false }
sound = [
    { name = "beep", clips = ["beep.wav"] },
    { name = "hum", clips = ["beep.wav"], loop = true },
    { name = "theme", clips = ["theme.flac"], stream = true, loop = true },
    { name = "packed", clips = ["theme.flac"], compressed = true },
    { name = "late", clips = ["late.wav"], group = "cave" },
]`;

/** A bumpy floor of twice `side` squared triangles. */
function terrain(side) {
  const lines = [];
  for (let row = 0; row <= side; row++) {
    for (let column = 0; column <= side; column++) {
      lines.push(`v ${column} ${Math.sin(row * column) - 5} ${row}`);
      const corner = row * (side + 1) + column + 1;
      if (row < side && column < side) {
        lines.push(`f ${corner} ${corner + 1} ${corner + side + 2} ${corner + side + 1}`);
      }
    }
  }
  return lines.join("\n");
}

export function writeBanks() {
  writeTone("game/beep.wav", 1000, 0.5);
  writeTone("game/late.wav", 2000, 1);
  writeTone("game/theme.flac", 500, 3);
  write("game/game.toml", GAME);
  tonegraph("pack", "game/game.toml", "-o", "game.bank");
  tonegraph("pack", "game/game.toml", "-o", "parts", "--split");

  writeTone("level/wind.ogg", 300, 120);
  write("level/floor.obj", terrain(220));
  const sounds = Array.from({ length: 1000 }, (_, number) => `{ name = "level.${number}", clips = ["wind.ogg"] }`);
  write("level/level.toml", `mesh = [{ file = "floor.obj" }]\nsound = [${sounds.join(",\n")}]`);
  tonegraph("pack", "level/level.toml", "-o", "level.bank");
}
