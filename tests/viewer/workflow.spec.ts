// Tests whole tasks: opening, measuring, overlays, exports and sessions.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { LAMINA, settled } from "./driver";
import { BALL_RADIUS, HOSTILE, RAMP, nrrd, scan } from "./scans";
import { Picture, Viewer, expectNear, numbersIn, ownFile, placeOf, rendered, rowsOf, test } from "./viewer";

const PANES = ["axial", "coronal", "sagittal", "3d"];
const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);

async function turnCrosshair(viewer, pane, degrees) {
  // The handles are drawn with the camera of the picture on the screen, which lags behind an earlier turn.
  await settled(viewer.page);
  const [a, b] = await viewer.handles(pane, "turn");
  const [x, y] = [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
  await viewer.drag(pane, a, [x + (a[0] - x) * cos - (a[1] - y) * sin, y + (a[0] - x) * sin + (a[1] - y) * cos]);
}

test("a researcher's whole job, from a zip to a restored session", async ({ start, page }) => {
  const first = await start([]);
  const viewer = await new Viewer(page).visit(first.url);
  await expect(page.locator(".series[aria-current=true]")).toContainText("phantom");

  await test.step("open a zip, and pick a series", async () => {
    await viewer.drop(scan("cd.zip"));
    await expect(page.locator(".series[aria-current=true]")).toContainText("Ramp");
    await expect(page.locator("nav")).toContainText("1 file skipped");
    await page.locator(".series", { hasText: HOSTILE }).click();
    await expect(viewer.labelled("Warnings")).toContainText(/tilt/i);
    await expect(page.locator(".series img")).toHaveCount(3);
  });

  await test.step("window it", async () => {
    await viewer.setWindow(4000, 0);
    const axial = await viewer.picture("axial");
    // 1000 HU is three quarters of the window, and -1000 a quarter.
    expect(axial.middle).toEqual([191, 191, 191, 255]);
    expect(axial.at(axial.width / 2, axial.height * 0.75)).toEqual([64, 64, 64, 255]);
  });

  await test.step("go oblique through the ball's centre, and measure it", async () => {
    const inBall = (picture) =>
      picture.where(
        ([grey], x, y) => grey > 127 && Math.hypot(x - picture.width / 2, y - picture.height / 2) < picture.height / 3,
      );
    for (const pane of ["axial", "coronal"]) {
      const { x, y } = inBall(await viewer.picture(pane));
      await viewer.button("Crosshair").click();
      await viewer.drag(pane, [x - 9, y], [x, y]);
    }
    await turnCrosshair(viewer, "axial", 30);
    await turnCrosshair(viewer, "sagittal", 20);
    await expect(viewer.caption("coronal")).toContainText("Oblique");
    const ball = inBall(await viewer.picture("coronal"));
    expectNear(ball.right - ball.left, ball.bottom - ball.top, 2);
    await viewer.button("Length").click();
    await viewer.drag("coronal", [ball.left, ball.y], [ball.right, ball.y]);
    await viewer.drag("coronal", [ball.x, ball.top], [ball.x, ball.bottom]);
    await expect(viewer.pane("coronal").locator(".measurement text")).toHaveCount(2);
    for (const text of await viewer.pane("coronal").locator(".measurement text").allTextContents())
      expectNear(numbersIn(text)[0], 2 * BALL_RADIUS, 0.7);
    await page.keyboard.press("Escape");
  });

  await test.step("edit the transfer function", async () => {
    await page.getByLabel("Shading").uncheck();
    for (const point of [1, 2, 3]) {
      await viewer.labelled(`Colour point ${point}`).focus();
      await viewer.labelled("Colour").fill("#00ff00");
    }
    expect((await viewer.picture("3d")).middle.map((byte) => Math.round(byte / 8))).toEqual([0, 32, 0, 32]);
    const grip = await viewer.labelled("Opacity point 2").boundingBox();
    await page.mouse.move(grip.x + 5, grip.y + 5);
    await page.mouse.down();
    await page.mouse.move(grip.x + 5, grip.y + 200, { steps: 3 });
    await page.mouse.up();
    expect((await viewer.picture("3d")).where().count).toBe(0);
    await viewer.button("Undo").click();
    expect((await viewer.picture("3d")).middle[1]).toBeGreaterThan(250);
  });

  await test.step("cut", async () => {
    const { width, height } = await viewer.picture("3d");
    await viewer.button("Lasso").click();
    await viewer.drag("3d", [width / 2, 40], [90, 40], [90, height - 5], [width / 2, height - 5]);
    expectNear((await viewer.picture("3d")).where().left, width / 2, 3);
    await page.keyboard.press("Escape");
  });

  await test.step("export a figure", async () => {
    await viewer.menu("Save", "Figure");
    await page.getByRole("dialog").getByLabel("Width").fill("4252");
    await page.getByRole("dialog").getByLabel("Height").fill("1200");
    await page.getByLabel("Transparent background").check();
    const { bytes } = await viewer.download(() =>
      page.getByRole("dialog").getByRole("button", { name: "Save" }).click(),
    );
    const figure = new Picture(bytes);
    expect([figure.width, figure.height, figure.at(2050, 600)[3]]).toEqual([4252, 1200, 0]);
    expect(figure.at(2200, 600).map((byte) => Math.round(byte / 8))).toEqual([0, 32, 0, 32]);
    expect(bytes.includes("Specimen") || bytes.includes("tEXt")).toBe(false);
  });

  await test.step("export a movie", async () => {
    await viewer.menu("Save", "Turntable");
    const dialog = page.getByRole("dialog");
    for (const [name, value] of [
      ["Width", "160"],
      ["Height", "120"],
      ["Frames", "4"],
    ])
      await dialog.getByLabel(name).fill(value);
    await dialog.getByLabel("Scale bar").uncheck();
    const { path } = await viewer.download(() => dialog.getByRole("button", { name: "Save" }).click());
    const frames = execFileSync("ffmpeg", ["-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "gray", "-"]);
    expect(frames.length).toBe(4 * 160 * 120);
    // Half a turn puts the half that was kept on the other side.
    const isLit = (frame, x) => frames[(frame * 120 + 60) * 160 + x] > 60;
    expect([isLit(0, 70), isLit(0, 90), isLit(2, 70), isLit(2, 90)]).toEqual([false, true, true, false]);
  });

  const before = {};
  for (const pane of PANES) before[pane] = await viewer.picture(pane);
  const session = await viewer.saveSession();

  await test.step("lamina render repeats each view", async () => {
    expect(rendered(scan("cd.zip"), session.path).differenceFrom(before["3d"])).toBe(0);
    expect(rendered(scan("cd"), session.path, "--pane", "coronal").differenceFrom(before.coronal)).toBe(0);
  });

  await test.step("restart, and restore", async () => {
    expect(await first.stop()).toBe(0);
    await viewer.visit((await start([scan("cd"), "--session", session.path])).url);
    for (const pane of PANES) expect((await viewer.picture(pane)).differenceFrom(before[pane])).toBe(0);
    await expect(viewer.pane("coronal").locator(".measurement")).toHaveCount(2);
  });

  await test.step("a session waits for its files", async () => {
    await viewer.visit((await start([])).url);
    await viewer.drop(session.path);
    await expect(page.locator(".loading")).toContainText("not open");
    await viewer.drop(scan("cd"));
    await expect(viewer.pane("coronal").locator(".measurement")).toHaveCount(2);
    expect((await viewer.picture("3d")).differenceFrom(before["3d"])).toBe(0);
  });
});

test("an ellipse has the statistics of a ramp, on tilted and uneven slices and across them", async ({ open, page }) => {
  const viewer = await open(scan("cd"));
  await viewer.press("axial", "]", "]", "]", "]", "]", "e");
  for (const pane of ["axial", "sagittal"]) await viewer.drag(pane, [110, 130], [260, 230]);
  await viewer.button("Angle").click();
  await viewer.drag("coronal", [250, 200], [150, 200]);
  await viewer.drag("coronal", [200, 150], [230, 120]);
  await expect(viewer.pane("coronal").locator(".measurement text")).toHaveText("45.0°");
  await expect(viewer.pane("sagittal").locator(".measurement")).toContainText("HU");

  const rows = await viewer.exportedRows();
  const { panes } = JSON.parse((await viewer.download(() => page.keyboard.press("Control+s"))).bytes);
  expect(rows.map((row) => row.name)).toEqual(["Ellipse 1", "Ellipse 2", "Angle 1"]);
  for (const [i, pane] of ["axial", "sagittal"].entries()) {
    const [a, b] = [1, 2].map((n) => [..."xyz"].map((axis) => +rows[i][`${axis}${n}_mm`]));
    const { up } = panes[pane].scene.camera;
    const half = a.map((x, axis) => (b[axis] - x) / 2);
    const tall = up.map((x) => x * dot(half, up));
    const wide = half.map((x, axis) => x - tall[axis]);
    // Over an ellipse, a ramp's mean is its value at the centre, and its deviation half of its rise to the rim.
    const [mean, rise] = [100 + dot(RAMP, a) + dot(RAMP, half), Math.hypot(dot(RAMP, wide), dot(RAMP, tall))];
    expectNear(+rows[i].size, Math.PI * Math.hypot(...wide) * Math.hypot(...tall), 0.01);
    expectNear(+rows[i].mean, mean, 2);
    expectNear(+rows[i].standard_deviation, rise / 2, rise / 100);
    expectNear(+rows[i].maximum, mean + rise, 10);
    expect(rows[i].value_unit).toBe("HU");
  }
});

test("text from files stays text in the page and in CSV, and the switch hides who it is of", async ({ open, page }) => {
  const viewer = await open(scan("cd"), "--series", "1");
  await page.getByText("1 file skipped").click();
  await expect(page.locator("nav")).toContainText("<b>notes.txt");
  await expect(page.locator("nav")).toContainText(HOSTILE);
  expect(await page.evaluate(() => [window.ran, document.querySelector("nav b")])).toEqual([undefined, null]);
  await viewer.press("axial", "l");
  await viewer.drag("axial", [100, 100], [200, 100]);
  await viewer.button("Measure").click();
  await viewer.labelled("Name").fill('@a,"b"');
  const [row] = rowsOf((await viewer.download(() => viewer.button("Save as CSV").click())).bytes);
  expect([row.name, row.series]).toEqual(['\'@a,"b"', `'${HOSTILE}`]);

  await expect(page.locator("header")).toContainText("Specimen Q");
  await viewer.button("Hide patient details").click();
  await expect(page.locator("header")).toContainText("hidden");
  expect(await page.content()).not.toMatch(/Specimen|notes\.txt|>cd</);
});

test("a bad file or session names its fault and loses nothing", async ({ open, start, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.setWindow(123, 45);
  const good = await viewer.saveSession();
  const changed = (from, to) => good.bytes.toString().replaceAll(from, to);
  const later = ownFile("later.json", changed('"format_version":3', '"format_version":4'));
  for (const [path, words] of [
    [ownFile("short.nrrd", readFileSync(scan("balls.nrrd")).subarray(0, 9000)), "short.nrrd ends after"],
    [later, "use a later release"],
    [ownFile("broken.json", changed('"width":123', '"width":-1')), "window.width"],
    [ownFile("cut.json", good.bytes.subarray(0, 500)), "cut short"],
    [ownFile("sidecar.json", '{"Modality": "MR", "EchoTime": 0.03}'), "transfer function"],
    [ownFile("empty.vp", ""), "could not be opened"],
  ]) {
    await viewer.drop(path);
    await expect(page.getByRole("alert")).toContainText(words);
    await viewer.button("Dismiss").click();
  }
  await expect(viewer.pane("axial").locator(".window")).toHaveText("W 123 L 45");
  for (const words of [
    ["view", "--no-open", "--session"],
    ["render", "phantom", "-o", "never.png", "--scene"],
  ]) {
    const { status, stderr } = spawnSync(LAMINA, [...words, later], { encoding: "utf8", timeout: 20_000 });
    expect([status, stderr]).toEqual([1, expect.stringContaining("format_version 4")]);
  }

  const namesake = ownFile(
    "balls.nrrd",
    nrrd([97, 97, 97], ([x]) => x),
  );
  await page.goto((await start([namesake, "--session", good.path])).url);
  await expect(viewer.labelled("Warnings")).toContainText("saved for other voxels");
  await viewer.button("Use it on the open scan anyway").click();
  await expect(viewer.pane("axial").locator(".window")).toHaveText("W 123 L 45");
  await expect(viewer.labelled("Warnings")).toContainText("saved for other voxels");
});

test("overlays show where their geometry puts them, and a session brings them to lamina render", async ({
  open,
  page,
}) => {
  const viewer = await open(scan("balls.nrrd"), scan("pet.nrrd"), "--labels", scan("labels.nrrd"));
  await viewer.button("Layers").click();
  await viewer.section("Label map").getByLabel("Opacity", { exact: true }).fill("1");
  await viewer.labelled("Colour of Label 1").fill("#ff0000");
  await viewer.labelled("Colour of Label 5").fill("#0000ff");
  await viewer.section("Fused volume").getByLabel("Series").selectOption({ label: "pet.nrrd" });
  await viewer.section("Fused volume").getByLabel("Opacity").fill("1");
  await viewer.section("Fused volume").getByLabel("Colours").selectOption("rainbow");
  await viewer.setWindow(1800, 900, "Fused volume");
  const axial = await viewer.picture("axial");
  const near = (x, y) => placeOf(axial, x, y);
  expect([near(10, 0), near(-10, 0), near(-38, 38)].map((place) => axial.at(...place).slice(0, 3))).toEqual([
    [255, 0, 0],
    [0, 0, 255],
    [0, 255, 0],
  ]);
  await viewer.hover("axial", near(-10, 0));
  await expect(viewer.labelled("Value there")).toHaveText("1000 · 0 fused · Label 5");
  await viewer.labelled("Show Label 5").uncheck();
  expect((await viewer.picture("axial")).at(...near(-10, 0))).toEqual([255, 255, 255, 255]);

  const { path } = await viewer.download(() => page.keyboard.press("Control+s"));
  const overlays = ["--labels", scan("labels.nrrd"), "--fuse", scan("pet.nrrd")];
  expect(rendered(scan("balls.nrrd"), path, ...overlays).differenceFrom(await viewer.picture("3d"))).toBe(0);
  expect(() => rendered(scan("balls.nrrd"), path)).toThrow(/--labels: the session shows an overlay/);
});

test("a picture with a palette lies over a scan as a label map of its indices", async ({ open }) => {
  const [grey, mask] = ["grey.png", "mask.png"].map((name) => test.info().outputPath(name));
  const encode = (format, bytes, path) =>
    execFileSync("ffmpeg", ["-v", "error", "-f", "rawvideo", "-pix_fmt", format, "-s", "8x8", "-i", "-", path], {
      input: bytes,
    });
  encode("gray", Buffer.alloc(64, 50), grey);
  // Every pixel is index 2. The palette follows the pixels, as blue, green, red and alpha.
  encode("pal8", Buffer.concat([Buffer.alloc(64, 2), Buffer.alloc(1024, Buffer.of(255, 0, 0, 255))]), mask);
  const viewer = await open(grey, "--labels", mask);
  await viewer.button("Layers").click();
  await expect(viewer.section("Label map").getByLabel("Series").locator("option:checked")).toContainText("mask");
  await expect(viewer.labelled("Colour of Label 2")).toHaveValue("#0000ff");
  await viewer.section("Label map").getByLabel("Opacity", { exact: true }).fill("1");
  expect((await viewer.picture("axial")).middle).toEqual([0, 0, 255, 255]);
});

test("a transfer function is saved with its shift, and loaded from Lamina or 3D Slicer", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.press("3d", "1");
  await viewer.labelled("Shift").fill("200");
  const shifted = await viewer.picture("3d");
  const saved = await viewer.download(() => viewer.button("Save function").click());
  expect(JSON.parse(saved.bytes).transfer_function.opacity).toEqual([
    [350, 0],
    [700, 0.7],
  ]);
  const vp = test.info().outputPath("blue.vp");
  writeFileSync(vp, "1\n0\n1\n0\n0\n1\n4 0 0 100 1\n4 0 1 255 1\n8 0 0 0 1 100 0 0 1\n");
  await viewer.choose("Session", vp);
  await expect.poll(async () => (await viewer.picture("3d")).middle).toEqual([0, 0, 255, 255]);
  const json = test.info().outputPath("green.vp (1).json");
  const green = {
    scalarOpacity: { points: [0, 1].map((y) => ({ x: 100 * y, y })) },
    rgbTransferFunction: { points: [{ x: 0, color: [0, 1, 0] }] },
  };
  writeFileSync(json, JSON.stringify({ volumeProperties: [{ components: [green] }] }));
  await viewer.drop(json);
  await expect.poll(async () => (await viewer.picture("3d")).middle).toEqual([0, 255, 0, 255]);
  await viewer.drop(saved.path);
  await expect(page.getByLabel("Shading")).toBeChecked();
  expect((await viewer.picture("3d")).differenceFrom(shifted)).toBe(0);
});

test("a measurement keeps its time frame and its plane, however often one goes to it", async ({ open, page }) => {
  const viewer = await open(scan("time.nrrd"));
  await viewer.press("coronal", "]", "]");
  await viewer.press("sagittal", "[", "e");
  for (const key of [".", ","]) {
    await viewer.drag("axial", [170, 160], [210, 200]);
    await viewer.press("axial", key, key);
  }
  await viewer.button("Measure").click();
  await viewer.button("Go to Ellipse 2").evaluate((button) => {
    for (let i = 0; i < 200; i++) button.click();
  });
  await page.reload();
  await expect(viewer.pane("axial").locator(".measurement")).toContainText("150 ± 0");
  const rows = await viewer.exportedRows();
  expect(rows.map(({ frame, mean }) => [frame, mean])).toEqual([
    ["1", "50"],
    ["3", "150"],
  ]);
});

test("an overlay of the volume's own name and size is not taken for the volume", async ({ open, page }) => {
  const other = ownFile(
    "after/time.nrrd",
    nrrd([9, 9, 9, 4], ([x]) => x),
  );
  const viewer = await open(scan("time.nrrd"));
  const plain = await viewer.download(() => page.keyboard.press("Control+s"));
  await open(scan("time.nrrd"), "--fuse", other, "--session", plain.path);
  const { path } = await viewer.download(() => page.keyboard.press("Control+s"));
  expect(() => rendered(scan("time.nrrd"), path)).toThrow(/--fuse: the session shows an overlay/);
  expect(rendered(scan("time.nrrd"), path, "--fuse", other).differenceFrom(await viewer.picture("3d"))).toBe(0);
  await open(scan("time.nrrd"), "--spacing", "2", "--session", plain.path);
  await expect(viewer.labelled("Warnings")).toContainText("another geometry");
});
