// The tests' page object and fixtures: drives the viewer as a user does, and reads back its images.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test as base, expect } from "@playwright/test";
import { PNG } from "pngjs";
import { LAMINA, settled, view } from "./driver";

export class Picture {
  constructor(png) {
    ({ width: this.width, height: this.height, data: this.data } = PNG.sync.read(png));
  }

  at(x, y) {
    const first = 4 * (Math.floor(y) * this.width + Math.floor(x));
    return [...this.data.subarray(first, first + 4)];
  }

  get middle() {
    return this.at(this.width / 2, this.height / 2);
  }

  /** How many pixels pass, their centre, and the box around them. */
  where(passes = ([r, g, b]) => r + g + b > 60) {
    const found = { count: 0, x: 0, y: 0, left: Infinity, right: 0, top: Infinity, bottom: 0 };
    for (let y = 0; y < this.height; y++) {
      for (let x = 0; x < this.width; x++) {
        if (!passes(this.at(x, y), x, y)) continue;
        found.x += (x + 0.5 - found.x) / ++found.count;
        found.y += (y + 0.5 - found.y) / found.count;
        [found.left, found.right] = [Math.min(found.left, x), Math.max(found.right, x + 1)];
        [found.top, found.bottom] = [Math.min(found.top, y), y + 1];
      }
    }
    return found;
  }

  differenceFrom(other) {
    expect([this.width, this.height]).toEqual([other.width, other.height]);
    return this.data.reduce((most, byte, i) => Math.max(most, Math.abs(byte - other.data[i])), 0);
  }
}

export function expectNear(actual, expected, margin) {
  expect(Math.abs(actual - expected), `${actual} should be within ${margin} of ${expected}`).toBeLessThanOrEqual(
    margin,
  );
}

export const numbersIn = (text) => text.match(/-?\d+(\.\d+)?/g).map(Number);

/** The pixel that is so many millimetres to the right of a slice's middle and below it, for the 97 mm of balls.nrrd. */
export function placeOf({ width, height }, right, down) {
  const perMm = Math.min(width, height) / (97 * 1.04);
  return [width / 2 + right * perMm, height / 2 + down * perMm];
}

export function rowsOf(csv) {
  const cells = (line) =>
    [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(
      ([, text, bare]) => text?.replaceAll('""', '"') ?? bare,
    );
  const [names, ...rows] = csv.toString().trim().split(/\r?\n/).map(cells);
  return rows.map((row) => Object.fromEntries(names.map((name, i) => [name, row[i]])));
}

/** What `lamina render` makes of a session. */
export function rendered(input, session, ...words) {
  const path = test.info().outputPath("rendered.png");
  execFileSync(LAMINA, ["render", input, "--scene", session, "-o", path, ...words], { stdio: "pipe" });
  return new Picture(readFileSync(path));
}

/** Writes a file for this test alone, and returns its path. */
export function ownFile(name, content) {
  const path = test.info().outputPath(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** The JSON at the start of a message from the server. */
export const headerOf = (message) => JSON.parse(message.subarray(4, 4 + message.readUInt32LE(0)));

/**
 * Holds back the server's replies to one `type` of request, until the page cancels the request or the test calls
 * `release`. A job then cannot end before the test acts, however fast the machine is. Call it before the page opens.
 */
export async function holdReplies(page, type) {
  const held = { type, replies: [], release: undefined };
  await page.routeWebSocket(/socket/, (toPage) => {
    const [toServer, ids] = [toPage.connectToServer(), new Set()];
    held.release = () => {
      held.type = undefined;
      ids.clear();
      for (const reply of held.replies.splice(0)) toPage.send(reply);
    };
    toPage.onMessage((message) => {
      const sent = JSON.parse(message);
      toServer.send(message);
      if (sent.type === held.type) ids.add(sent.id);
      else if (sent.type === "cancel" && ids.has(sent.id)) held.release();
    });
    toServer.onMessage((message) => {
      const { id, progress } = headerOf(message);
      if (ids.has(id) && progress === undefined) held.replies.push(message);
      else toPage.send(message);
    });
  });
  return held;
}

export class Viewer {
  constructor(page) {
    this.page = page;
  }

  async visit(url) {
    await this.page.goto(url);
    await settled(this.page);
    return this;
  }

  /** By its name, or by its place in the layout. */
  pane = (name) =>
    typeof name === "number" ? this.page.locator(".pane").nth(name) : this.page.locator(`[data-pane="${name}"]`);
  button = (name) => this.page.getByRole("button", { name, exact: true });
  section = (name) => this.page.getByRole("region", { name, exact: true });
  labelled = (name) => this.page.getByLabel(name, { exact: true });
  caption = (pane) => this.pane(pane).locator(".number");

  async picture(pane) {
    await settled(this.page);
    const url = await this.pane(pane).evaluate((element) => element.querySelector("canvas").toDataURL());
    return new Picture(Buffer.from(url.split(",")[1], "base64"));
  }

  /** Converts a point in a pane, by default its centre, to page coordinates. */
  async place(pane, point) {
    const { x, y, width, height } = await this.pane(pane).boundingBox();
    return [x + (point?.[0] ?? width / 2), y + (point?.[1] ?? height / 2)];
  }

  async hover(pane, point) {
    await this.page.mouse.move(...(await this.place(pane, point)));
  }

  async click(pane, point) {
    await settled(this.page);
    await this.page.mouse.click(...(await this.place(pane, point)));
  }

  /** Draws a horizontal length of 100 pixels. */
  async measure(pane, y) {
    await this.press(pane, "l");
    await this.drag(pane, [100, y], [200, y]);
  }

  saveSession = () => this.download(() => this.menu("Save", "Session"));
  exportedRows = async () => rowsOf((await this.download(() => this.menu("Save", "CSV"))).bytes);

  /** `prepare` gets the dialog. */
  async figure(prepare) {
    await settled(this.page);
    await this.menu("Save", "Figure");
    const dialog = this.page.getByRole("dialog");
    await prepare(dialog);
    return new Picture((await this.download(() => dialog.getByRole("button", { name: "Save" }).click())).bytes);
  }

  drag = (pane, ...points) => this.dragWith("left", pane, ...points);

  async dragWith(button, pane, first, ...rest) {
    await settled(this.page);
    await this.hover(pane, first);
    await this.page.mouse.down({ button });
    for (const point of rest) await this.page.mouse.move(...(await this.place(pane, point)), { steps: 3 });
    await this.page.mouse.up({ button });
  }

  /** Where each handle of a kind is, in its pane's pixels. */
  async handles(pane, kind) {
    await this.hover(pane);
    const places = await this.pane(pane)
      .locator(`.grip[data-handle*='${kind}']`)
      .evaluateAll((all) => all.map((one) => one.getAttribute("transform")));
    return places.map(numbersIn);
  }

  async press(pane, ...keys) {
    await this.pane(pane).focus();
    await this.hover(pane, [60, 60]);
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async type(field, value) {
    // The side panel is transparent and takes no edits while its series loads, but Playwright would type into it.
    await field.waitFor();
    await expect(this.page.locator(".contents.waiting")).toHaveCount(0);
    await field.fill(String(value));
    await field.press("Enter");
  }

  async setWindow(width, level, section = "Slices") {
    await this.type(this.section(section).getByLabel("Width"), width);
    await this.type(this.section(section).getByLabel("Level"), level);
  }

  async menu(name, item) {
    await this.button(name).click();
    await this.page.getByRole("menuitem", { name: item }).click();
  }

  async choose(item, paths) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.menu("Open", item)]);
    await chooser.setFiles(paths);
  }

  /** As from a file manager. */
  async drop(...files) {
    const cdp = await this.page.context().newCDPSession(this.page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await cdp.send("Input.dispatchDragEvent", {
        type,
        x: 500,
        y: 300,
        data: { items: [], files, dragOperationsMask: 1 },
      });
    }
  }

  async download(start) {
    const [download] = await Promise.all([this.page.waitForEvent("download", { timeout: 120_000 }), start()]);
    const path = test.info().outputPath(`${Date.now()}-${download.suggestedFilename()}`);
    await download.saveAs(path);
    return { path, bytes: readFileSync(path) };
  }

  /** The position under the pointer or at the crosshair, in LPS. */
  async position() {
    const text = await this.labelled("Position").innerText();
    return [...text.matchAll(/([LRAPSI]) ([\d.]+)/g)].map(([, side, mm]) => ("LPS".includes(side) ? +mm : -mm));
  }
}

/** `start` runs `lamina view` until the test ends. Any error in the page, or request to elsewhere, fails the test. */
export const test = base.extend({
  start: async ({ context }, use) => {
    const [servers, problems] = [[], []];
    context.on("weberror", (error) => problems.push(error.error().stack));
    context.on("console", (message) => /Content.Security/.test(message.text()) && problems.push(message.text()));
    context.on(
      "request",
      (request) => /^(http:\/\/127\.0\.0\.1:|blob:|data:)/.test(request.url()) || problems.push(request.url()),
    );
    // The viewer keeps work there, and each test begins with none.
    process.env.XDG_STATE_HOME = test.info().outputPath("state");
    await use(async (args, env, run = view) => {
      servers.push(await run(args, env));
      return servers.at(-1);
    });
    for (const server of servers) await server.stop();
    expect(problems).toEqual([]);
  },
  open: async ({ start, page }, use) => use(async (...args) => new Viewer(page).visit((await start(args)).url)),
});
