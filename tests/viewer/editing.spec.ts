// Tests that edits do what they seem to do, and that each number on the screen is the true one.
import { expect } from "@playwright/test";
import { SPOT, distance, scan } from "./scans";
import { expectNear, holdReplies, numbersIn, placeOf, test } from "./viewer";

test("with no spacing, sizes are in pixels on the screen and in the CSV", async ({ open, page }) => {
  const viewer = await open(scan("bare.nrrd"));
  await viewer.press("axial", "l", "Enter", ...Array(7).fill("Control+ArrowRight"), "Enter");
  await expect(page.locator(".measurement text")).toHaveText("7 px");
  await expect(viewer.labelled("Position")).toHaveText(/^x .* px$/);
  expect((await page.locator(".panes, aside, footer").allInnerTexts()).join()).not.toMatch(/\bmm\b/);
  const [row] = await viewer.exportedRows();
  expect([row.size, row.size_unit, row.x1_mm, row.x2_px - row.x1_px]).toEqual(["7", "px", "", 7]);
});

test("the selection stays with its measurement, and a length can begin on another's end", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  for (const y of [60, 100, 140]) await viewer.measure("axial", y);
  await viewer.button("Measure").click();
  await viewer.button("Remove Length 1").click();
  await viewer.button("Go to Length 3").click();
  await viewer.press("axial", "Control+z", "Delete");
  expect((await viewer.exportedRows()).map(({ name }) => name)).toEqual(["Length 1", "Length 2"]);

  await viewer.drag("axial", [202, 101], [200, 200]);
  const [, old, added] = await viewer.exportedRows();
  expect([added.x1_mm, added.y1_mm]).toEqual([old.x2_mm, old.y2_mm]);
  await page.keyboard.down("Control");
  await viewer.drag("axial", [100, 60], [150, 60]);
  await page.keyboard.up("Control");
  const rows = await viewer.exportedRows();
  expect(rows).toHaveLength(3);
  expectNear(rows[0].size / old.size, 0.5, 0.001);
});

test("a lasso cuts the overlays too, unless they are spared; a line cuts nothing", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"), "--fuse", scan("spot.nrrd"), "--labels", scan("labels.nrrd"));
  await viewer.section("3D").getByRole("button", { name: "MIP", exact: true }).click();
  await viewer.setWindow(2000, 0, "3D");
  await page.getByLabel("Parallel rays").check();
  const { width, height } = await viewer.picture("3d");
  await viewer.button("Lasso").click();
  await viewer.drag("3d", [100, 100], [150, 151], [200, 200]);
  await expect(page.getByRole("note")).toContainText("Draw a loop");
  await expect(viewer.button("Clear 1 cut")).toHaveCount(0);
  await viewer.button("Dismiss the note").click();
  await viewer.drag("3d", [width / 2, 30], [2, 30], [2, height - 5], [width / 2, height - 5]);
  const leftmost = async () => (await viewer.picture("3d")).where().left;
  expectNear(await leftmost(), width / 2, 4);
  for (const layer of ["Cut the labels too", "Cut the fused volumes too"]) {
    await viewer.labelled(layer).uncheck();
    expect(await leftmost()).toBeLessThan(width / 2 - 40);
    await viewer.labelled(layer).check();
  }
});

test("in a fused MIP, the position and the values are those of the hot spot", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"), "--fuse", scan("spot.nrrd"));
  await viewer.section("3D").getByRole("button", { name: "MIP", exact: true }).click();
  await page.getByLabel("Parallel rays").check();
  const { width, height } = await viewer.picture("3d");
  const bar = viewer.pane("3d").locator(".scale-bar");
  const perMm = (await bar.boundingBox()).width / numbersIn(await bar.innerText())[0];
  const place = [width / 2 + SPOT.center[0] * perMm, height / 2 - SPOT.center[2] * perMm];
  await viewer.hover("3d", place);
  await expect(viewer.labelled("Value there")).toHaveText(/^1000 · (99\d|1000)[.\d]* fused$/);
  await expect.poll(async () => distance(SPOT.center, await viewer.position())).toBeLessThan(1.5);
  await viewer.click("3d", place);
  await expect(viewer.caption("coronal")).toHaveText(/^(38|39|40) /);
  await expect(viewer.pane("3d").locator(".color-bar")).toHaveCount(1);
});

test("the status bar follows a pointer that stands still, and names padding", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.drag("axial", [70, 70], [60, 80]);
  await expect(viewer.labelled("Value there")).toHaveText("-1000");
  // The ball's middle in the small pane is air in the large one.
  await viewer.hover("axial");
  await expect(viewer.labelled("Value there")).toHaveText("1000");
  await page.keyboard.press("m");
  await expect(viewer.labelled("Value there")).toHaveText("-1000");
  await page.keyboard.press("m");

  await viewer.click("axial", [70, 70]);
  await page.mouse.click(...(await viewer.place("axial", [94, 70])));
  await expect(viewer.caption("sagittal")).not.toHaveText("49 / 97");
  await expect(viewer.pane("3d")).toBeVisible();

  await open(scan("cd"), "--series", "1");
  await viewer.press("axial", ...Array(70).fill("Control+ArrowLeft"));
  await page.mouse.move(0, 0);
  await expect(viewer.labelled("Value there")).toHaveText("Outside the field of view");
});

test("Enter and Esc hand the keys back, and a field shows the value that is in force", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  const width = viewer.section("Slices").getByLabel("Width");
  await viewer.type(width, 1234.5);
  await viewer.hover("axial");
  await viewer.type(width, 500);
  await page.keyboard.press("ArrowDown");
  await expect(viewer.caption("axial")).toHaveText("50 / 97");
  await page.keyboard.press("Control+z");
  await expect(width).toHaveValue("1234.5");
  await width.fill("77");
  await page.keyboard.press("Escape");
  await page.keyboard.press("ArrowDown");
  await expect(viewer.caption("axial")).toHaveText("51 / 97");
  await expect(width).toHaveValue("1234.5");

  // The first point of `bone` cannot pass the second, at 500 HU.
  await viewer.press("3d", "1");
  const value = viewer.section("3D").getByLabel("Value");
  for (const typed of [900, 901]) {
    await viewer.type(value, typed);
    await expect(value).toHaveValue("500");
  }

  await viewer.measure("axial", 100);
  await viewer.button("Measure").click();
  await viewer.type(viewer.labelled("Name"), "Aorta");
  await page.keyboard.press("x");
  await expect(viewer.labelled("Name")).toHaveValue("Aorta");
  await expect(page.locator(".crosshair")).toHaveCount(0);
});

test("titles, the axial slider and the crop's handles are where one expects them", async ({ open, page }) => {
  // The panes are narrow, so that the box reaches their sliders.
  await page.setViewportSize({ width: 1200, height: 900 });
  const viewer = await open(scan("balls.nrrd"));
  const slider = await viewer.labelled("Axial slice").boundingBox();
  await page.mouse.click(slider.x + slider.width / 2, slider.y + 2);
  await expect(viewer.caption("axial")).toHaveText("97 / 97");
  await viewer.press("axial", "r");

  await viewer.button("Cut").click();
  await page.getByLabel("Crop to a box").check();
  const axial = await viewer.picture("axial");
  const [, leftFace] = await viewer.handles("axial", "crop");
  await viewer.drag("axial", leftFace, placeOf(axial, 0, 0));
  const cut = (await viewer.picture("3d")).where().right;
  expectNear(cut, (await viewer.picture("3d")).width / 2, 2);
  await page.getByLabel("Crop to a box").uncheck();
  await page.getByLabel("Crop to a box").check();
  expect((await viewer.picture("3d")).where().right).toBe(cut);

  await viewer.press("axial", ...Array(18).fill("]"));
  await expect(page.locator(".caption strong")).toHaveText(["Axial", "Sagittal", "Coronal", "3D"]);
});

test("a preset or a function replaces nothing unseen", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  const mode = (name) => viewer.section("3D").getByRole("button", { name, exact: true });
  await page.getByLabel("Shading").uncheck();
  await viewer.press("3d", "1");
  await expect(page.getByLabel("Shading")).not.toBeChecked();
  await viewer.type(viewer.section("3D").getByLabel("Value"), 99);
  const saved = await viewer.download(() => viewer.button("Save function").click());
  await mode("MIP").click();
  await viewer.press("3d", "2");
  await expect(mode("Composite")).toHaveAttribute("aria-pressed", "true");
  await expect(page.getByRole("note")).toContainText("Undo brings it back");

  await mode("Isosurface").click();
  await viewer.section("3D").getByLabel("Value").fill("-600");
  await viewer.drop(saved.path);
  await expect(mode("Composite")).toHaveAttribute("aria-pressed", "true");
  await mode("Isosurface").click();
  await expect(viewer.section("3D").getByLabel("Value")).toHaveValue("-600");
  await mode("MinIP").click();
  await expect(viewer.caption("3d")).toContainText("Crop it away");
});

test("the transfer function's editor follows the shift, and a double click adds one point", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.press("3d", "1");
  const points = page.getByLabel("Opacity point");
  const { x, y } = await viewer.labelled("Transfer function").boundingBox();
  await page.mouse.dblclick(x + 40, y + 50);
  await expect(points).toHaveCount(3);
  await page.mouse.dblclick(x + 40, y + 50);
  await expect(points).toHaveCount(2);
  await viewer.labelled("Shift").fill("1000");
  const [first, second] = [await points.first().boundingBox(), await points.last().boundingBox()];
  expect(second.x - first.x).toBeGreaterThan(20);
  await viewer.type(viewer.section("3D").getByLabel("Opacity", { exact: true }), 0.01234);
  const field = viewer.section("3D").getByLabel("Opacity", { exact: true });
  expect(await field.evaluate((input) => input.scrollWidth - input.clientWidth)).toBe(0);
});

test("overlays say what they are, and Space does not play a later series", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"), scan("body.nrrd"), scan("time.nrrd"));
  await viewer.button("Layers").click();
  await viewer.section("Label map").getByLabel("Series").selectOption({ label: "body.nrrd" });
  await expect(viewer.labelled("Warnings")).toContainText("values of a scan");
  await viewer.labelled("Outline on slices").check();
  await expect(viewer.labelled("3D opacity")).toBeVisible();
  await viewer.press("axial", " ");
  await page.locator(".series", { hasText: "time.nrrd" }).click();
  await expect(viewer.button("Play")).toBeVisible();
});

test("the figure's dialog refuses a size past the limit, and a long figure shows its progress", async ({
  open,
  page,
}) => {
  await holdReplies(page, "figure");
  const viewer = await open(scan("balls.nrrd"));
  await viewer.menu("Save", "Figure");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Width").fill("16000");
  await expect(dialog.getByRole("button", { name: "Save" })).toBeDisabled();
  await expect(dialog).toContainText("the limit is 134 million");
  await dialog.getByLabel("Width").fill("9000");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.locator(".notice progress[value]")).toBeVisible();
  await viewer.button("Cancel").click();
  await expect(page.locator(".notice")).toHaveCount(0);
});

test("on a phone, the panes keep their width beside the open panel, and the value has room", async ({ open, page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  const viewer = await open(scan("balls.nrrd"), "--fuse", scan("spot.nrrd"), "--labels", scan("labels.nrrd"));
  await viewer.button("Controls").click();
  expect((await viewer.picture("axial")).width).toBeGreaterThan(190);
  await page.mouse.move(0, 0);
  await expect(viewer.labelled("Value there")).toContainText("fused · Label");
  expect(await viewer.labelled("Value there").evaluate((one) => one.scrollWidth - one.clientWidth)).toBe(0);
});
