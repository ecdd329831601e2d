// What the walks share. Each is run by test_dashboard.py, which passes what it needs as JSON.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { chromium } from "playwright-core";

export const given = JSON.parse(process.argv[2]);

export const DESKTOP = { width: 1440, height: 1130 };
export const PHONE = { width: 390, height: 1500 };

/** Runs the steps in order on one page, which must meanwhile run no stranger's script and ask no other site. */
export async function walk(steps) {
  const browser = await chromium.launch({
    executablePath: given.chromium,
    args: ["--disable-gpu", "--disable-quic"],
  });
  const page = await browser.newPage({
    viewport: DESKTOP,
    reducedMotion: "reduce",
    timezoneId: "Asia/Kolkata",
  });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a script ran: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(given.url) || faults.push(request.url()));
  page.on("console", (message) => {
    // Chromium logs every refused request, and the walks ask for some.
    if (message.type() === "error" && !message.text().startsWith("Failed to load"))
      faults.push(message.text());
  });
  try {
    for (const [name, step] of Object.entries(steps)) {
      console.log(name);
      await step(page);
      assert.deepEqual(faults, []);
    }
  } catch (error) {
    await shoot(page, "failure");
    console.log(page.url(), faults, (await page.locator("body").innerText()).slice(0, 3000));
    throw error;
  } finally {
    await browser.close();
  }
}

export const shoot = (page, name) => page.screenshot({ path: `${given.screenshots}/${name}.png` });

export const board = (page, metric) => page.locator(`[data-metric="${metric}"]`);

export const titleIs = (page, name) => page.getByRole("heading", { level: 1, name, exact: true }).waitFor();

/** [key, value] of each row shown, once there are some. */
export async function rowsOf(page, metric, part = "tbody") {
  const rows = board(page, metric).locator(`${part} tr`);
  await rows.first().waitFor();
  return rows.evaluateAll((all) =>
    all.map((row) => [row.cells[1].textContent, Number(row.cells[2].title.replace(/\D/g, ""))]),
  );
}

export async function download(page, metric) {
  const started = page.waitForEvent("download");
  await board(page, metric).getByRole("button", { name: "Download CSV" }).click();
  return readFile(await (await started).path(), "utf8");
}

export async function findByKeyboard(page, text) {
  await page.evaluate(() => document.activeElement.blur());
  await page.keyboard.press("/");
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

export async function checkOnPhone(page, name) {
  await page.setViewportSize(PHONE);
  await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await shoot(page, name);
  await page.setViewportSize(DESKTOP);
}
