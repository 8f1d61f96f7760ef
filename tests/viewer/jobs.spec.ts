// Tests comparing and aligning, curved reformats, labels, regions, figures and DICOM attributes.
import { gunzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { BALL_RADIUS, HELIX, HOSTILE, MISALIGNMENT, ORGANS, SPOT, distance, helixAt, scan } from "./scans";
import { expectNear, holdReplies, numbersIn, placeOf, rendered, rowsOf, test } from "./viewer";

const ballMl = (radius) => ((4 / 3) * Math.PI * radius ** 3) / 1000;
const isWhite = ([r, g, b]) => Math.min(r, g, b) > 127;
const numberIn = async (output) => (await expect(output).toHaveText(/\d/), numbersIn(await output.innerText())[0]);

test("a first-time user sees no more controls than release 1.0 had", async ({ open, page }) => {
  await open(scan("balls.nrrd"));
  await expect(page.locator("header button")).toHaveCount(15);
  await expect(page.locator("main :is(button, select):visible")).toHaveCount(4);
  await expect(page.locator("nav button:visible")).toHaveCount(1);
  await expect(page.locator(".tabs button")).toHaveCount(4);
});

test("panes show any series, with linked position, zoom and window", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"), scan("body.nrrd"), scan("helix.nrrd"));
  for (const [item, count] of [
    ["One pane", 1],
    ["6 panes", 6],
    ["4 panes", 4],
    ["2 panes", 2],
  ]) {
    await viewer.menu("View", item);
    await expect(page.locator(".pane")).toHaveCount(count);
  }
  await viewer.setWindow(4000, 0);
  // The ball has 1000 HU and the body 0.
  expect([(await viewer.picture(0)).middle[0], (await viewer.picture(1)).middle[0] >> 1]).toEqual([191, 64]);
  await viewer.press(0, "PageDown", "ArrowDown", "ArrowDown");
  await expect(viewer.caption(1)).toHaveText("43 / 73");
  const organ = async () => (await viewer.picture(1)).where(([grey]) => grey > 127.5 + (255 * 450) / 4000);
  const [found, [[x, y], radius]] = [await organ(), ORGANS[0]];
  const place = placeOf(await viewer.picture(1), x, y);
  expectNear(found.x, place[0], 1);
  expectNear(found.y, place[1], 1);
  expectNear(found.right - found.left, 2 * (placeOf(await viewer.picture(1), x + radius, y)[0] - place[0]), 3);
  await viewer.press(0, "+");
  await expect.poll(async () => Math.round((10 * (await organ()).count) / found.count)).toBe(16);
  await viewer.hover(1);
  await expect(viewer.labelled("Value there")).toHaveText("0 HU");

  await viewer.press(1, "ArrowUp");
  await expect(viewer.caption(0)).toHaveText("59 / 97");
  for (const name of ["position", "window"]) await viewer.button(`Link ${name}`).click();
  await viewer.press(1, "PageUp", "2");
  await expect(viewer.pane(1).locator(".window")).toHaveText("W 1500 L -600 HU");
  await expect(viewer.pane(0).locator(".window")).toHaveText("W 4000 L 0");
  await expect(viewer.caption(0)).toHaveText("59 / 97");

  // A value that is still being typed goes to the series that it was typed for.
  await viewer.section("Slices").getByLabel("Width").fill("777");
  await viewer.click(0);
  await expect(viewer.pane(1).locator(".window")).toHaveText("W 777 L -600 HU");
  await expect(viewer.pane(0).locator(".window")).toHaveText("W 4000 L 0");

  await viewer.labelled("Series of the pane").last().selectOption({ label: "helix.nrrd" });
  await viewer.labelled("View of the pane").last().selectOption("3d");
  const helix = await viewer.picture(1);
  await page.reload();
  expect((await viewer.picture(1)).differenceFrom(helix)).toBe(0);
  await viewer.menu("View", "Three planes");
  await expect(viewer.labelled("Series of the pane")).toHaveCount(0);
});

test("an alignment finds a known misalignment, serves the panes and fusion, and is undone", async ({ open }) => {
  const viewer = await open(scan("body.nrrd"), scan("earlier.nrrd"));
  await viewer.menu("View", "2 panes");
  await viewer.setWindow(2000, 0);
  await viewer.press(0, ...Array(6).fill("ArrowDown"));
  const organIn = async (pane) => (await viewer.picture(pane)).where(([grey]) => grey > 185);
  expect((await organIn(1)).count).toBe(0);
  await viewer.button("Align the studies").click();
  await expect(viewer.labelled("Alignment")).toBeVisible({ timeout: 120_000 });
  const [shift, degrees] = numbersIn(await viewer.labelled("Alignment").innerText());
  expectNear(shift, Math.hypot(...MISALIGNMENT.shift), 0.5);
  expectNear(degrees, (180 * MISALIGNMENT.radians) / Math.PI, 0.5);
  const [own, other] = [await organIn(0), await organIn(1)];
  const perMm = Math.sqrt(own.count / Math.PI) / ORGANS[0][1];
  expectNear(Math.hypot(own.x - other.x, own.y - other.y) / perMm, 0, 1);
  expectNear(other.count / own.count, 1, 0.05);

  await viewer.menu("View", "Three planes");
  await viewer.button("Layers").click();
  await viewer.section("Fused volume").getByLabel("Series").selectOption({ label: "earlier.nrrd" });
  await viewer.setWindow(1000, 950, "Fused volume");
  const isHot = ([r, , b]) => r > b + 30;
  const hot = (await viewer.picture("axial")).where(isHot);
  await viewer.hover("axial", [hot.x, hot.y]);
  await expect(viewer.labelled("Value there")).toHaveText("900 HU · 900 HU");
  const { path } = await viewer.saveSession();
  const again = rendered(scan("body.nrrd"), path, "--fuse", scan("earlier.nrrd"), "--pane", "axial");
  expect(again.differenceFrom(await viewer.picture("axial"))).toBe(0);
  await viewer.button("Undo the alignment").click();
  expect((await viewer.picture("axial")).where(isHot).count).toBe(0);
});

test("a cancelled alignment changes nothing", async ({ open, page }) => {
  await holdReplies(page, "align");
  const viewer = await open(scan("body.nrrd"), "--fuse", scan("earlier.nrrd"));
  const before = await viewer.picture("axial");
  await viewer.button("Layers").click();
  await viewer.button("Align it to the scan").click();
  await viewer.button("Cancel").click();
  await expect(viewer.button("Align it to the scan")).toBeEnabled();
  await expect(page.getByRole("alert")).toHaveCount(0);
  expect((await viewer.picture("axial")).differenceFrom(before)).toBe(0);
  await expect(viewer.button("Undo the alignment")).toHaveCount(0);
});

test("a figure that is finished just as it is cancelled is not saved", async ({ open, page }) => {
  const held = await holdReplies(page, "figure");
  const saved = [];
  page.on("download", (download) => saved.push(download.suggestedFilename()));
  const viewer = await open(scan("balls.nrrd"));
  await viewer.menu("Save", "Figure");
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await expect.poll(() => held.replies.length).toBe(1);
  await viewer.button("Cancel").click();
  await expect(page.locator(".notice")).toHaveCount(0);
  await viewer.saveSession();
  expect(saved).toEqual([expect.stringMatching(/\.json$/)]);
});

test("a helix comes out straight, round and at its true length", async ({ open, page }) => {
  const viewer = await open(scan("helix.nrrd"));
  await viewer.setWindow(2000, 0);
  await viewer.button("Measure").click();
  await viewer.button("Add points").click();
  const axial = await viewer.picture("axial");
  for (let z = 20; z >= -20; z -= 4) {
    await viewer.labelled("Axial slice").fill(String(48 + z));
    await viewer.click("axial", placeOf(axial, ...helixAt(z)));
  }
  const length = Math.hypot(2 * Math.PI * HELIX.radius, HELIX.pitch);
  await expect(viewer.labelled("Curve's length")).toContainText("mm, 11 points");
  await expect
    .poll(async () => Math.abs((await numberIn(viewer.labelled("Curve's length"))) / length - 1))
    .toBeLessThan(0.005);
  await viewer.type(viewer.section("Curve").getByLabel("Width"), 20);
  await viewer.button("Straighten").click();

  const perMm = async (pane) => {
    const bar = viewer.pane(pane).locator(".scale-bar");
    return (await bar.boundingBox()).width / numbersIn(await bar.innerText())[0];
  };
  let tube;
  for (const pane of [3, 1]) {
    tube = (await viewer.picture(pane)).where(isWhite);
    expectNear((tube.bottom - tube.top) / (await perMm(pane)), length, 2);
    expectNear((tube.right - tube.left) / (await perMm(pane)), 2 * HELIX.tube, 1.5);
  }
  const section = (await viewer.picture(2)).where(isWhite);
  expectNear(Math.sqrt(section.count / Math.PI) / (await perMm(2)), HELIX.tube, 0.15);
  await viewer.press(1, "l");
  await viewer.drag(1, [tube.x, tube.top], [tube.x, tube.bottom]);
  expectNear(numbersIn(await viewer.pane(1).locator(".measurement text").textContent())[0], length, 2);
  const { path } = await viewer.saveSession();
  expect(rendered(scan("helix.nrrd"), path, "--pane", "coronal").differenceFrom(await viewer.picture(1))).toBe(0);

  // The scan's own pane follows the cross-section.
  await viewer.labelled("Cross-section slice").fill("0");
  await expect(viewer.caption(2)).toHaveText("at 0 mm");
  await expect(viewer.caption(0)).toHaveText("69 / 97");

  // The measured view keeps its curve, and a changed curve gets a view of its own.
  await viewer.press(0, "Escape", "+");
  await viewer.button("Remove the last").click();
  await expect(page.locator(".series")).toHaveCount(3);
  tube = (await viewer.picture(1)).where(isWhite);
  expectNear((tube.bottom - tube.top) / (await perMm(1)), 0.9 * length, 2);
  expect((await viewer.exportedRows()).map(({ series }) => series)).toEqual(["helix.nrrd, straightened"]);
});

test("a ball is grown to its volume, corrected, cut in 3D and saved", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.setWindow(2000, 0);
  await viewer.press("3d", "1");
  await page.getByLabel("Parallel rays").check();
  const whole = (await viewer.picture("3d")).where().count;
  await viewer.button("Measure").click();
  await viewer.button("Grow").click();
  await viewer.click("axial");
  await expect(viewer.labelled("Region's numbers")).toContainText("ml");
  await viewer.type(viewer.section("Region").getByLabel("Value"), 0);
  const ml = () => numberIn(viewer.labelled("Region's numbers"));
  await expect.poll(async () => Math.abs((await ml()) / ballMl(BALL_RADIUS) - 1)).toBeLessThan(0.005);
  const [ball, axial] = [await ml(), await viewer.picture("axial")];
  const tinted = axial.where(([r, g]) => r > g + 30);
  expectNear(tinted.right, placeOf(axial, BALL_RADIUS, 0)[0], 4);

  await viewer.button("Erase").click();
  await viewer.type(viewer.labelled("Brush radius"), 5.5);
  await viewer.drag("axial", placeOf(axial, -10, 0), placeOf(axial, 10, 0));
  // A disc that is dragged over 20 mm, in a slice of 1 mm.
  await expect.poll(async () => Math.abs(ball - (await ml()) - (Math.PI * 5.5 ** 2 + 220) / 1000)).toBeLessThan(0.025);
  expect((await viewer.picture("axial")).middle).toEqual([255, 255, 255, 255]);
  await viewer.button("Undo").click();
  await expect.poll(ml).toBe(ball);

  const nifti = gunzipSync((await viewer.download(() => viewer.button("Save NIfTI").click())).bytes);
  expect([42, 44, 46].map((at) => nifti.readInt16LE(at))).toEqual([97, 97, 97]);
  expectNear(nifti.subarray(nifti.readFloatLE(108)).reduce((sum, byte) => sum + byte) / 1000, ball, 0.01);
  const segmentation = await viewer.download(() => viewer.button("Save .seg.nrrd").click());
  expect(segmentation.bytes.toString("latin1")).toContain("Segment0_Name:=region");

  // The ball's shadow has an area of 25², and the small ball's one of 7².
  await viewer.button("Grow").click();
  await viewer.type(viewer.section("Region").getByLabel("Value"), -999);
  for (const [cut, share] of [
    ["Keep", 625 / 674],
    ["Remove", 49 / 674],
  ]) {
    await viewer.button(cut).click();
    expectNear((await viewer.picture("3d")).where().count / whole, share, 0.02);
  }
  const { path } = await viewer.saveSession();
  expect(rendered(scan("balls.nrrd"), path).differenceFrom(await viewer.picture("3d"))).toBe(0);
});

test("a lesion is grown on the fused volume, to a share of its maximum", async ({ open }) => {
  const viewer = await open(scan("balls.nrrd"), "--fuse", scan("spot.nrrd"));
  await viewer.button("Measure").click();
  await viewer.button("Grow").click();
  await viewer.labelled("Grow on").selectOption({ label: "spot.nrrd" });
  await viewer.button("% of max").click();
  // The click is on the lesion's flank, 8 mm under its maximum.
  await viewer.click("axial", placeOf(await viewer.picture("axial"), ...SPOT.center));
  await expect(viewer.labelled("Region's numbers")).toContainText(`Threshold ${0.4 * SPOT.peak}`);
  const radius = SPOT.sigma * Math.sqrt(-2 * Math.log(0.4));
  expectNear((await numberIn(viewer.labelled("Region's numbers"))) / ballMl(radius), 1, 0.05);
  // Its outline is drawn over the fused colours.
  expect((await viewer.picture("axial")).where((color) => color.join() === "255,95,224,255").count).toBeGreaterThan(50);

  // In a projection it is filled at an opacity of 0.45, also over an opaque fused volume.
  await viewer.button("Layers").click();
  await viewer.section("Fused volume").getByLabel("Colours").selectOption("green");
  await viewer.section("Fused volume").getByLabel("Opacity").fill("1");
  await viewer.button("Look").click();
  await viewer.button("MIP").click();
  const isTinted = ([r, , b]) => Math.abs(r - 0.45 * 255) < 2 && Math.abs(b - 0.45 * 224) < 2;
  expect((await viewer.picture("3d")).where(isTinted).count).toBeGreaterThan(50);
});

test("a region keeps its source and its unit, and a tilted measurement stays in sight", async ({ open, page }) => {
  const viewer = await open(scan("body.nrrd"), "--fuse", scan("dose.dcm"));
  await viewer.button("Measure").click();
  await viewer.button("Grow").click();
  await viewer.labelled("Grow on").selectOption({ label: "Plan" });
  await viewer.click("axial");
  await expect(viewer.labelled("Region's numbers")).toContainText("to 60 Gy");
  await viewer.button("Layers").click();
  await viewer.section("Fused volume").getByLabel("Series").selectOption("");
  await viewer.button("Measure").click();
  await expect(viewer.labelled("Region's numbers")).toContainText("to 60 Gy");
  await expect(viewer.section("Region")).toContainText("On Plan");

  await viewer.press("axial", "l");
  await viewer.drag("axial", [100, 150], [300, 150]);
  await viewer.press("coronal", "]", "]");
  await expect(page.locator(".measurement path[stroke-dasharray]")).toHaveCount(1);
});

test("a dropped mask is offered as labels, and their table measures, searches, leads to a label and exports", async ({
  open,
  page,
}) => {
  const viewer = await open(scan("balls.nrrd"));
  // The file does not say that it holds labels.
  await viewer.drop(scan("labels.nrrd"));
  await viewer.button("Show as labels").click();
  const row = page.getByRole("row", { name: /Label 5/ });
  await expect(row).toContainText("1000");
  expectNear(numbersIn(await row.locator("td").nth(1).innerText())[0], ballMl(20) / 2, 0.2);
  await viewer.button("Label 5").click();
  await page.mouse.move(0, 0);
  await expect(viewer.labelled("Value there")).toContainText("Label 5");
  // That is near the middle of the half ball, whose radius is 20 mm.
  await expect.poll(async () => distance([-10, 0, 0], await viewer.position())).toBeLessThan(4);

  const rows = rowsOf((await viewer.download(() => viewer.button("Save as CSV").click())).bytes);
  expect(rows.map(({ label, mean }) => [label, +mean])).toEqual([
    ["1", 1000],
    ["5", 1000],
  ]);
  await viewer.labelled("Search labels").fill("EL 1");
  await expect(page.locator(".labels tbody tr")).toHaveCount(1);
  const { bytes } = await viewer.download(() => viewer.button("Save as STL").click());
  let sixTimesVolume = 0;
  for (let at = 96; at < bytes.length; at += 50) {
    const [a, b, c] = [0, 12, 24].map((corner) => [0, 4, 8].map((axis) => bytes.readFloatLE(at + corner + axis)));
    sixTimesVolume +=
      a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
  }
  expectNear(sixTimesVolume / 6000, ballMl(20) / 2, 0.3);
});

test("contours stay whole where they overlap, and a dose has its lines and its own colour bar", async ({
  open,
  page,
}) => {
  const viewer = await open(scan("balls.nrrd"), scan("dose.dcm"), "--fuse", scan("spot.nrrd"));
  await viewer.drop(scan("contours.dcm"));
  await expect(page.locator(".labels tbody tr")).toHaveText([/Body\s*78.1/, /Target\s*9.26/]);
  await viewer.labelled("Fuse also").selectOption({ label: "RTDOSE Plan" });
  await viewer.setWindow(60, 30, "Fused volume 2");
  await expect(viewer.pane("axial").locator(".color-bar")).toHaveText([/^0/, /60 Gy\s*10\s*20\s*30\s*40\s*50$/]);
  await viewer.type(viewer.labelled("At, in Gy"), "15, 37.5");
  const axial = await viewer.picture("axial");
  const lines = viewer.pane("axial").locator(".isolines path");
  await expect(lines).toHaveCount(2);
  for (const [i, radius] of [30, 15].entries()) {
    const { x, width } = await lines.nth(i).evaluate((path) => ({ x: path.getBBox().x, width: path.getBBox().width }));
    expectNear(x, placeOf(axial, -radius, 0)[0], 1);
    expectNear(x + width, placeOf(axial, radius, 0)[0], 1);
  }
  await viewer.hover("axial", placeOf(axial, 0, 0));
  await expect(viewer.labelled("Value there")).toHaveText(/^1000 · \d+ fused · 60 Gy · Target$/);

  // The dose falls by 1.5 Gy a millimetre, and a disc's points are on average 2/3 of its radius from its centre.
  await viewer.press("axial", "e");
  await viewer.drag("axial", placeOf(axial, -20, -20), placeOf(axial, 20, 20));
  await expect(page.locator(".measurement")).toContainText("to 60 Gy");
  const [row] = await viewer.exportedRows();
  expect([row.fused2_maximum, row.fused2_value_unit]).toEqual(["60", "Gy"]);
  expectNear(+row.fused2_mean, 60 - (1.5 * 2 * 20) / 3, 0.6);
  await viewer.button("Undo").click();

  await viewer.button("Hide patient details").click();
  expect(await page.content()).not.toContain("contours.dcm");

  // The figure has the 15 Gy line too, where the wash is too faint to be taken for it.
  const color = numbersIn(await lines.first().evaluate((path) => getComputedStyle(path).stroke));
  const figure = await viewer.figure((dialog) => dialog.getByRole("button", { name: "Axial" }).click());
  expect(figure.at(...placeOf(figure, 0, 30)).slice(0, 3)).toEqual(color);
});

test("a figure shows one pane or the whole layout, with measurements if they are wanted", async ({ open }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.setWindow(4000, 0);
  await viewer.measure("coronal", 50);
  const screen = await viewer.picture("coronal");
  const isLine = ([r, g, b]) => r === 0x6f && g === 0xd6 && b === 0xe8;
  const prepare = (pane, measurements) => async (dialog) => {
    await dialog.getByRole("button", { name: pane }).click();
    await dialog.getByLabel("Width").fill(String(4 * screen.width));
    await dialog.getByLabel("Measurements").setChecked(measurements);
  };
  const one = await viewer.figure(prepare("Coronal", true));
  expect([one.middle, one.height]).toEqual([screen.middle, 4 * screen.height]);
  const line = one.where((color, x, y) => isLine(color) && y === 200 && x < 820);
  expectNear(line.left, 400, 4);
  expectNear(line.right, 800, 4);
  expect((await viewer.figure(prepare("Coronal", false))).where(isLine).count).toBe(0);

  const all = await viewer.figure(prepare("All", true));
  for (const [x, y] of [
    [0.25, 0.25],
    [0.75, 0.25],
    [0.25, 0.75],
  ])
    expect(all.at(x * all.width, y * all.height)).toEqual([191, 191, 191, 255]);
  expectNear(all.where(isLine).left, all.width / 2 + 200, 6);
});

test("a slice's DICOM attributes can be searched, unless patient details are hidden", async ({ open, page }) => {
  const viewer = await open(scan("cd"), "--series", "1");
  await viewer.labelled("Axial slice").fill("3");
  await expect(viewer.pane("axial").locator(".instance")).toHaveText("Instance 537");
  await expect(page.locator(".series[aria-current=true]")).toContainText("series 207");
  await viewer.menu("View", "DICOM attributes");
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(HOSTILE);
  for (const [words, row] of [
    ["instance NUMBER", /0020,0013.*537/],
    ["PixelSpacing", /0028,0030.*1.25\\0.8/],
    ["(0010,0010)", /Patient.*Specimen\^Q/],
  ]) {
    await dialog.getByRole("searchbox").fill(words);
    await expect(dialog.getByRole("row")).toHaveText([row]);
  }
  await dialog.getByRole("button", { name: "Close" }).click();
  await viewer.button("Hide patient details").click();
  await viewer.menu("View", "DICOM attributes");
  await expect(dialog).toContainText("Show patient details");
  expect(await page.content()).not.toContain("Specimen");
});
