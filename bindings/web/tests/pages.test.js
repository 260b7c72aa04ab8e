import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./support.js";

test("the example says its line", async (test) => {
  const page = await open(test, { path: "/index.html" });
  await page.getByText("Guide: It is quiet in here.").waitFor();
  assert.match(await page.textContent("#subtitle"), /Too quiet/);
});

async function openPlayground(test) {
  const page = await open(test, { path: "/playground/index.html" });
  await page.getByText("Playing", { exact: true }).waitFor();
  return page;
}

async function ask(page, line) {
  await page.evaluate(() => document.querySelector("#answer").replaceChildren());
  await page.getByLabel("Command").fill(line);
  await page.keyboard.press("Enter");
  return page.locator("#answer:not(:empty)").textContent();
}

test("dragging on the playground's map takes the listener into the hall", async (test) => {
  const page = await openPlayground(test);
  const middle = async (selector) => {
    await page.locator(selector).first().waitFor({ state: "attached" });
    const { x, y, width, height } = await page.evaluate(
      (selector) => document.querySelector(selector).getBoundingClientRect(),
      selector,
    );
    return [x + width / 2, y + height / 2];
  };
  assert.match(await ask(page, "world"), /zone outside/);
  await page.mouse.move(...(await middle(".listener")));
  await page.mouse.down();
  await page.mouse.move(...(await middle(".zone")), { steps: 10 });
  await page.mouse.up();
  await page.waitForTimeout(500);
  assert.match(await ask(page, "world"), /listener main at \[-?0\.\d, 0\.0, -1[01]\.\d\][\s\S]*zone hall/);
});

test("the playground marks a fault at its line, and takes the edit that mends it", async (test) => {
  const page = await openPlayground(test);
  await page.locator(".cm-line", { hasText: 'name = "hall"' }).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText("\nrevrb = 1");
  assert.match(await page.locator("#faults li").textContent(), /^Line 23: unknown key `revrb`.*`reverb`/);
  assert.equal(await page.locator(".cm-lintRange-error").first().textContent(), "revrb = 1");
  assert.match(await ask(page, "playing"), /machine/);

  await page.locator(".cm-line", { hasText: "revrb" }).click({ clickCount: 3 });
  await page.keyboard.press("Delete");
  await page.locator(".cm-line", { hasText: "[[zone]]" }).first().click();
  await page.keyboard.press("Home");
  await page.keyboard.insertText('[[sound]]\nname = "gong"\nclips = ["bell.flac"]\n\n');
  await page.getByText("Playing", { exact: true }).waitFor();
  assert.equal(await page.locator("#faults li").count(), 0);
  assert.match(await ask(page, "sounds"), /gong/);
});
