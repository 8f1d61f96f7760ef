// Channels and pyramids in the viewer.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect } from "@playwright/test";
import { settled } from "./driver";
import { scan } from "./scans";
import { Viewer, expectNear, holdReplies, rendered, test } from "./viewer";

function expectColor(actual, expected) {
  expected.forEach((level, i) => expectNear(actual[i], level, 2));
}

/** A pixel in the top left quarter of the image, where both channels are. */
const inBoth = (picture) => picture.at(picture.width / 2 - 30, picture.height / 2 - 30);

test("a pane is busy while it waits for the histograms of its channels", async ({ start, page }) => {
  const held = await holdReplies(page, "channels");
  await page.goto((await start([scan("cells.ome.zarr")])).url);
  await expect.poll(() => held.replies.length).toBe(1);
  const pane = new Viewer(page).pane("axial");
  await expect(pane).toHaveAttribute("aria-busy", "true");
  held.release();
  await expect(pane).toHaveAttribute("aria-busy", "false");
});

test("channels show together from above, and each has its own look", async ({ open, page }) => {
  const viewer = await open(scan("cells.ome.zarr"));
  for (const pane of ["axial", "3d"]) expectColor(inBoth(await viewer.picture(pane)), [255, 64, 0]);
  await expect(viewer.pane("axial")).toContainText("XY");
  await expect(viewer.pane("axial").locator(".scale-bar")).toContainText("µm");
  expect(await page.locator("body").innerHTML()).not.toMatch(/(>[^<]*|label="[^"]*)(patient|axial)/i);
  await expect(viewer.labelled("Histogram of GFP")).toBeVisible();

  const { width, height } = await viewer.pane("axial").boundingBox();
  await viewer.hover("axial", [width / 2 - 30, height / 2 - 30]);
  await expect(viewer.labelled("Value there")).toHaveText("DAPI 100 · GFP 50");
  await viewer.button("GFP").click();
  await viewer.labelled("Gamma").fill("0.5");
  expectColor(inBoth(await viewer.picture("axial")), [255, 128, 0]);
  await viewer.type(viewer.section("Channels").getByLabel("Max"), 50);
  await viewer.labelled("Colour of GFP").fill("#0000ff");
  await viewer.labelled("Show DAPI").uncheck();
  expectColor(inBoth(await viewer.picture("3d")), [0, 0, 255]);

  // The second time point has half the values.
  await viewer.labelled("Time").fill("1");
  const shown = await viewer.picture("axial");
  expectColor(inBoth(shown), [0, 0, 255 * Math.SQRT1_2]);
  await viewer.labelled("Show DAPI").check();
  const session = await viewer.saveSession();
  expect(JSON.parse(session.bytes).format_version).toBe(3);
  const again = rendered(scan("cells.ome.zarr"), session.path, "--pane", "axial");
  expect(again.differenceFrom(await viewer.picture("axial"))).toBe(0);
});

test("many channels leave the picture in sight, and are switched all at once", async ({ open, page }) => {
  const viewer = await open(scan("panel.ome.zarr"));
  await expect(viewer.labelled("Value there")).toHaveText(/^CD10 100 · CD1 10 · CD2 10/);
  await expect(page.locator(".channel svg")).toHaveCount(1);
  await viewer.press("axial", "e");
  await viewer.drag("axial", [100, 100], [200, 200]);
  await expect(page.locator(".measurement text")).toHaveText([/µm²/, ...Array(9).fill(/: 10 ± 0/), "and 3 more"]);
  await viewer.button("Hide all").click();
  await viewer.labelled("Show CD10").check();
  expectColor((await viewer.picture("axial")).middle, [0, 128, 0]);
  await viewer.button("Show all").click();
  expectColor((await viewer.picture("axial")).middle, [(11 * 10 * 255) / 200, 128, 0]);
});

test("a drag on a histogram moves an end of the range, and can be undone", async ({ open, page }) => {
  const viewer = await open(scan("cells.ome.zarr"));
  const { x, y, width, height } = await viewer.labelled("Histogram of GFP").boundingBox();
  await page.mouse.move(x + width - 6, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2, y + height / 2, { steps: 3 });
  await page.mouse.up();
  expectColor(inBoth(await viewer.picture("axial")), [255, 128, 0]);
  await viewer.button("Undo").click();
  expectColor(inBoth(await viewer.picture("axial")), [255, 64, 0]);
});

test("a session of format 1 shows the one frame that it was saved with", async ({ open }) => {
  const viewer = await open(scan("cells.ome.zarr"));
  await viewer.labelled("Show together, in colour").uncheck();
  await viewer.labelled("Frame").fill("1");
  await viewer.setWindow(100, 50);
  const { path, bytes } = await viewer.saveSession();
  const session = { ...JSON.parse(bytes), format_version: 1 };
  for (const { settings } of Object.values(session.workspace.views)) delete settings.channels;
  writeFileSync(path, JSON.stringify(session));
  const reopened = await open(scan("cells.ome.zarr"), "--session", path);
  expectColor(inBoth(await reopened.picture("axial")), [128, 128, 128]);
});

test("a pyramid shows a coarse level at once, sharpens as chunks arrive, and reports a failure", async ({
  start,
  page,
}) => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  let fails = true;
  const files = createServer(async (request, response) => {
    if (request.url.includes("/0/c/")) await released;
    const path = scan(request.url);
    const status = request.url.includes("/0/c/") && fails ? 403 : existsSync(path) ? 200 : 404;
    response.writeHead(status).end(status === 200 ? readFileSync(path) : "");
  });
  await once(files.listen(0, "127.0.0.1"), "listening");
  try {
    await page.goto((await start([`http://127.0.0.1:${files.address().port}/stripes.ome.zarr`])).url);
    const viewer = new Viewer(page);
    await expect(viewer.pane("axial")).toContainText("Level 1");
    await viewer.press("axial", "m");
    await viewer.hover("axial");
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -2000);
    await page.keyboard.up("Control");
    await expect(viewer.pane("axial")).toContainText("Level 1, sharpening");
    release();
    await expect(viewer.pane("axial").getByRole("alert")).toContainText("403");
    fails = false;
    await viewer.press("axial", "ArrowUp");
    await settled(page);
    await expect(viewer.pane("axial")).toContainText("Level 0, full resolution");
    // Level 1 is an even grey, and only level 0 has the stripes.
    const picture = await viewer.picture("axial");
    expect(picture.where(([red]) => red > 230).count).toBeGreaterThan((picture.width * picture.height) / 20);
  } finally {
    files.closeAllConnections();
    files.close();
  }
});
