// Serves a folder that has the package installed, and opens its pages in Chromium.
//
// TONEGRAPH names the command line, SITE that folder, and PROJECT the checkout whose scenes are compared.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, extname, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const { SITE, PROJECT } = process.env;

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const BLANK = `<!doctype html><link rel="icon" href="data:,"><script type="module">
  Object.assign(globalThis, await import("/node_modules/tonegraph/index.js"), await import("/tests/page.js"));
</script>`;

// It sends no special headers, and not even the type of a `.wasm` file.
const server = createServer((request, response) => {
  const path = decodeURIComponent(new URL(request.url, "http://localhost").pathname);
  try {
    const file = path.startsWith("/project/") ? join(PROJECT, path.slice(9)) : join(SITE, path);
    const body = path === "/blank.html" ? BLANK : readFileSync(file);
    response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" }).end(body);
  } catch {
    response.writeHead(404).end();
  }
});
await once(server.listen(0, "127.0.0.1"), "listening");
after(() => server.close());

/** Opens a page, which is closed with the test. Any uncaught error on it fails that. */
export async function open(test, { path = "/blank.html", autoplay = true } = {}) {
  const policy = autoplay ? "no-user-gesture-required" : "document-user-activation-required";
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [`--autoplay-policy=${policy}`, "--disable-audio-output", "--disable-quic"],
  });
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  test.after(async () => {
    await browser.close();
    if (errors.length > 0) {
      throw errors[0];
    }
  });
  await page.goto(`http://127.0.0.1:${server.address().port}${path}`);
  if (path === "/blank.html") {
    await page.waitForFunction(() => globalThis.Tonegraph);
  }
  return page;
}

export function tonegraph(...words) {
  execFileSync(process.env.TONEGRAPH, words, { cwd: SITE, stdio: ["ignore", "ignore", "inherit"] });
}

export function write(path, content) {
  mkdirSync(dirname(join(SITE, path)), { recursive: true });
  writeFileSync(join(SITE, path), content);
}

/** Writes a mono tone of −20 dB, in the format of its extension. */
export function writeTone(path, hertz, seconds) {
  const tone = `aevalsrc=0.1*sin(2*PI*${hertz}*t):s=48000:d=${seconds}`;
  mkdirSync(dirname(join(SITE, path)), { recursive: true });
  execFileSync("ffmpeg", ["-loglevel", "error", "-y", "-f", "lavfi", "-i", tone, join(SITE, path)]);
}

export function floats(bytes) {
  return new Float32Array(Uint8Array.from(bytes).buffer);
}

/** A WAV file's interleaved samples. */
export function samplesOf(path) {
  const words = ["-loglevel", "error", "-i", join(SITE, path), "-f", "f32le", "-"];
  return floats(execFileSync("ffmpeg", words, { maxBuffer: 1 << 28 }));
}

export function formatOf(path) {
  const words = ["-loglevel", "error", "-show_streams", "-of", "json", join(SITE, path)];
  const [stream] = JSON.parse(execFileSync("ffprobe", words)).streams;
  return { channels: stream.channels, sampleRate: Number(stream.sample_rate) };
}
