// Tests mouse, keyboard and touch input, and the render modes.
import { expect } from "@playwright/test";
import { settled } from "./driver";
import { BALL_RADIUS, MARKER, distance, scan } from "./scans";
import { Viewer, expectNear, headerOf, numbersIn, placeOf, test } from "./viewer";

const isBright = ([grey]) => grey > 127;
const ballOn = async (viewer, pane) => (await viewer.picture(pane)).where(isBright);
const windowOf = async (viewer) => (
  await viewer.picture("axial"),
  numbersIn(await viewer.pane("axial").locator(".window").innerText())
);

test("a click in 3D moves the slices there, and each shows the patient the right way round", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.setWindow(2000, 0);
  await viewer.press("3d", "1");
  const front = await viewer.picture("3d");
  const marker = front.where(([r], x, y) => r > 20 && x > front.width * 0.7 && y < front.height * 0.4);
  await page.mouse.click(...(await viewer.place("3d", [marker.x, marker.y])));
  await expect(viewer.caption("axial")).not.toHaveText("49 / 97");
  await page.mouse.move(0, 0);
  // The preset is densest from 1 mm under the marker's surface on, and the crosshair goes to a voxel's centre.
  await expect(async () => {
    const position = await viewer.position();
    expect(Math.abs(7 - distance(MARKER, position) - 1.5)).toBeLessThan(1);
    expect(position[1]).toBeLessThan(MARKER[1]);
  }).toPass({ timeout: 30_000 });
  await viewer.press("coronal", ...Array(6).fill("ArrowDown"));
  const [x, y, z] = MARKER;
  for (const [pane, right, down, sides] of [
    ["axial", x, y, "APRL"],
    ["coronal", x, -z, "SIRL"],
    ["sagittal", y, -z, "SIAP"],
  ]) {
    const picture = await viewer.picture(pane);
    const place = placeOf(picture, right, down);
    const found = picture.where(([grey], i, j) => grey > 127 && Math.hypot(i - place[0], j - place[1]) < 40);
    expectNear(found.x, place[0], 1);
    expectNear(found.y, place[1], 1);
    await expect(viewer.pane(pane).locator(".side")).toHaveText([...sides]);
  }
});

test("the mouse windows, pans, zooms, steps and maximises", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.setWindow(2000, 0);
  const ball = await ballOn(viewer, "axial");
  const bar = viewer.pane("axial").locator(".scale-bar");
  expectNear(
    ((ball.right - ball.left) / (await bar.boundingBox()).width) * numbersIn(await bar.innerText())[0],
    2 * BALL_RADIUS,
    0.5,
  );

  await viewer.drag("axial", [ball.x, ball.y], [ball.x + 60, ball.y + 30]);
  const [width, level] = await windowOf(viewer);
  expect([width > 2000, level > 0]).toEqual([true, true]);
  expectNear((await viewer.picture("sagittal")).middle[0], 255 * ((1000 - level) / width + 0.5), 1);
  await page.keyboard.press("Control+z");
  expect(await windowOf(viewer)).toEqual([2000, 0]);
  await page.keyboard.press("Control+y");
  expect(await windowOf(viewer)).toEqual([width, level]);
  await page.keyboard.press("Control+z");

  await viewer.dragWith("middle", "axial", [100, 100], [130, 100]);
  await page.keyboard.down("Shift");
  await viewer.drag("axial", [100, 100], [100, 80]);
  await page.keyboard.up("Shift");
  const panned = await ballOn(viewer, "axial");
  expectNear(panned.x, ball.x + 30, 0.5);
  expectNear(panned.y, ball.y - 20, 0.5);
  await viewer.dragWith("right", "axial", [panned.x, panned.y], [panned.x, panned.y + 80]);
  const zoomed = await ballOn(viewer, "axial");
  expect(zoomed.count).toBeLessThan(0.6 * ball.count);
  expectNear(zoomed.x, panned.x, 1);

  await page.keyboard.press("r");
  for (let i = 0; i < 15; i++) await page.mouse.wheel(0, 100);
  await expect(viewer.caption("axial")).toHaveText("64 / 97");
  // 15 mm off its centre, a ball of 25 mm has a radius of 20.
  expectNear((await ballOn(viewer, "axial")).count / ball.count, 0.64, 0.02);
  await viewer.hover("axial", placeOf(await viewer.picture("axial"), -30, 10));
  await expect(viewer.labelled("Value there")).toHaveText("-1000");
  await expect.poll(async () => (await viewer.position()).map(Math.round)).toEqual([-30, 10, 15]);

  await page.mouse.dblclick(...(await viewer.place("coronal", [70, 70])));
  await expect(viewer.pane("axial")).toBeHidden();
  expect((await viewer.picture("coronal")).width).toBeGreaterThan(700);
  await page.mouse.dblclick(...(await viewer.place("coronal", [70, 70])));
  await expect(viewer.caption("sagittal")).toHaveText("49 / 97");
});

test("a drag turns the volume, with quick pictures on the way and one request at a time", async ({ open, page }) => {
  const [open3d, sizes] = [new Set(), []];
  let mostOpen = 0;
  page.on("websocket", (socket) => {
    socket.on("framesent", ({ payload }) => {
      const { type, id, scene, lossless } = JSON.parse(payload);
      if (type !== "frame" || scene.mode === "slice" || scene.size[0] < 150) return;
      mostOpen = Math.max(mostOpen, open3d.add(id).size);
      sizes.push([scene.size[0], lossless]);
    });
    socket.on("framereceived", ({ payload }) => {
      const header = headerOf(payload);
      if (header.progress === undefined) open3d.delete(header.id);
    });
  });
  const viewer = await open(scan("balls.nrrd"));
  const before = await viewer.picture("3d");
  // The shorter side of the pane is half a turn.
  const side = Math.min(before.width, before.height);
  await viewer.drag("3d", [side / 4, 60], [(3 * side) / 4, 60]);
  const after = await viewer.picture("3d");
  await expect(viewer.pane("3d").locator(".side")).toHaveText([..."SIPA"]);
  await expect(viewer.pane("3d").locator(".cube text")).toHaveText(["R"]);
  expect([mostOpen, sizes.at(-1)]).toEqual([1, [before.width, true]]);
  expect(sizes.some(([, lossless]) => !lossless) && sizes.every(([width]) => width >= before.width / 2)).toBe(true);
  await page.mouse.wheel(0, -200);
  await expect.poll(async () => (await viewer.picture("3d")).where().count).toBeGreaterThan(1.5 * after.where().count);
  await expect(viewer.labelled("Timings")).toHaveText(/upload.* · frame \d+ ms/);
  await expect(page.locator("footer")).toContainText("Not a certified medical device");
});

test("a reduced copy is allowed and labelled only while the view moves", async ({ open, page }) => {
  // Only a server whose GPU is too small reduces, so this reports it wherever the page allows it.
  await page.routeWebSocket(/socket/, (toPage) => {
    const [toServer, allowed] = [toPage.connectToServer(), new Set()];
    toPage.onMessage((message) => {
      const { id, may_reduce } = JSON.parse(message);
      if (may_reduce) allowed.add(id);
      toServer.send(message);
    });
    toServer.onMessage((message) => {
      const { id, result } = headerOf(message);
      if (result && allowed.has(id)) message.write('"reduction":4', message.indexOf('"reduction":1'));
      toPage.send(message);
    });
  });
  const viewer = await open(scan("balls.nrrd"));
  await viewer.picture("3d");
  let x = 100;
  await page.mouse.move(...(await viewer.place("3d", [x, 60])));
  await page.mouse.down();
  // The pointer must keep moving, because a pause brings the full picture back.
  await expect(async () => {
    await page.mouse.move(...(await viewer.place("3d", [(x = 300 - x), 60])), { steps: 5 });
    expect(await viewer.pane("3d").locator(".reduced").allTextContents()).toEqual(["\nReduced copy, 1:4"]);
  }).toPass({ intervals: [10] });
  await page.mouse.up();
  await expect(page.locator(".reduced")).toHaveCount(0);
});

test("a scan that states no spacing or orientation shows neither", async ({ open }) => {
  const viewer = await open(scan("bare.nrrd"));
  await expect(viewer.pane("axial").locator(".scale-bar")).toHaveText("10 voxels");
  await expect(viewer.pane("axial").locator(".side")).toHaveCount(0);
});

test("the keyboard picks presets, measures and lists itself", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.press("axial", "2");
  expect(await windowOf(viewer)).toEqual([1500, -600]);
  await viewer.press("3d", "3");
  await expect(page.getByRole("button", { name: "Vessels" })).toHaveAttribute("aria-pressed", "true");
  await expect(page.locator(".presets img")).toHaveCount(10);
  await viewer.press(
    "axial",
    "l",
    "Enter",
    ...Array(3).fill("Control+ArrowRight"),
    ...Array(4).fill("Control+ArrowUp"),
    "Enter",
  );
  await expect(viewer.pane("axial").locator(".measurement text")).toHaveText("5 mm");
  await viewer.press("axial", "PageDown");
  await expect(viewer.pane("axial").locator(".measurement")).toHaveCount(0);
  await viewer.button("Measure").click();
  await viewer.button("Go to Length 1").click();
  await expect(viewer.caption("axial")).toHaveText("49 / 97");
  await page.keyboard.press("h");
  await expect(page.locator("header")).toContainText("hidden");
  await page.mouse.dblclick(...(await viewer.place("axial", [70, 70])));
  await expect(viewer.pane("3d")).toBeHidden();
  await viewer.press("axial", "Delete", "?");
  await expect(page.locator(".measurement")).toHaveCount(0);
  await expect(page.getByRole("dialog")).toContainText("Undo, redo");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("every mode draws what its formula gives, and cinematic refines at rest", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await page.getByLabel("Parallel rays").check();
  // The ray through the middle has 50 of its 97 mm at 1000, and the rest at -1000.
  for (const [mode, value] of [
    ["MIP", 1000],
    ["MinIP", -1000],
    ["Mean", 3000 / 97],
  ]) {
    await viewer.section("3D").getByRole("button", { name: mode, exact: true }).click();
    await viewer.setWindow(4000, 0, "3D");
    expectNear((await viewer.picture("3d")).middle[0], 127.5 + (255 * value) / 4000, 1);
  }
  await viewer.button("Isosurface").click();
  await viewer.section("3D").getByLabel("Value").fill("0");
  const surface = await viewer.picture("3d");
  const bar = viewer.pane("3d").locator(".scale-bar");
  const perMm = (await bar.boundingBox()).width / numbersIn(await bar.innerText())[0];
  expectNear(surface.where().count / perMm ** 2, Math.PI * (BALL_RADIUS ** 2 + 7 ** 2), 30);

  await viewer.setWindow(4000, 0);
  await viewer.labelled("Slab").fill("20");
  await viewer.press("axial", "PageDown", "PageDown", "PageDown");
  for (const [mode, value] of [
    ["MIP", 1000],
    ["MinIP", -1000],
    ["Mean", -500],
  ]) {
    await viewer.section("Slices").getByRole("button", { name: mode, exact: true }).click();
    expectNear((await viewer.picture("axial")).middle[0], 127.5 + (255 * value) / 4000, 1);
  }

  await page.evaluate(() =>
    addEventListener("picture", ({ detail }) => (window.qualities ??= []).push(`${detail.pane} ${detail.quality}`)),
  );
  await viewer.press("3d", "1");
  await viewer.button("Cinematic").click();
  await viewer.labelled("Paths").fill("3");
  await expect(viewer.caption("3d")).toHaveText("Cinematic 8 / 8 paths");
  await settled(page);
  expect(await page.evaluate(() => window.qualities)).toEqual(
    expect.arrayContaining(["3d quick", "3d refining", "3d full"]),
  );
  expectNear((await viewer.picture("3d")).where(([r]) => r > 0).left, surface.where().left, 6);
});

test("crop handles, the clip plane and table removal cut the 3D view alone", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await page.getByLabel("Parallel rays").check();
  const [axial, whole] = [await viewer.picture("axial"), await viewer.picture("3d")];
  await viewer.button("Cut").click();
  await page.getByLabel("Crop to a box").check();
  const [rightFace] = await viewer.handles("axial", "crop");
  await viewer.drag("axial", rightFace, [axial.width / 2, rightFace[1]]);
  expectNear((await viewer.picture("3d")).where().left, whole.width / 2, 1.5);
  const headFace = (await viewer.handles("3d", "crop")).at(-1);
  await viewer.drag("3d", headFace, [headFace[0], whole.height / 2]);
  expectNear((await viewer.picture("3d")).where().top, whole.height / 2, 1.5);
  await page.getByLabel("Crop to a box").uncheck();

  await page.getByLabel("Clip with a plane").check();
  await page.getByRole("button", { name: "Axial", exact: true }).click();
  expectNear((await viewer.picture("3d")).where().bottom, whole.height / 2, 1.5);
  await viewer.button("Keep the other side").click();
  expectNear((await viewer.picture("3d")).where().top, whole.height / 2, 1.5);
  expect((await viewer.picture("axial")).differenceFrom(axial)).toBe(0);

  await open(scan("table.nrrd"));
  await viewer.press("3d", "2");
  await page.getByLabel("Parallel rays").check();
  await viewer.button("From the left").click();
  const depthOf = ({ left, right }) => right - left;
  const withTable = depthOf((await viewer.picture("3d")).where());
  await viewer.button("Cut").click();
  await page.getByLabel("Remove the CT table").check();
  // The body is 80 mm deep, and the table ends 20 mm behind it.
  expectNear(depthOf((await viewer.picture("3d")).where()) / withTable, 0.8, 0.02);
});

test("a time series steps and plays", async ({ open, page }) => {
  const viewer = await open(scan("time.nrrd"), "--frame", "1");
  await viewer.setWindow(255, 127.5);
  expect((await viewer.picture("axial")).middle[0]).toBe(100);
  await viewer.press("axial", ".");
  expect((await viewer.picture("axial")).middle[0]).toBe(150);
  await viewer.button("Play").click();
  await expect(page.locator(".timeline")).toContainText("Frame 1 / 4");
  await viewer.button("Pause").click();
  expect((await viewer.picture("axial")).middle[0]).toBe(
    50 * numbersIn(await page.locator(".timeline output").innerText())[0],
  );
});

test.describe("on a dense touch screen", () => {
  test.use({ hasTouch: true, deviceScaleFactor: 2 });

  test("pictures have the screen's pixels, a finger windows, two zoom, and a double tap maximises", async ({
    start,
    page,
  }) => {
    const viewer = await new Viewer(page).visit((await start([scan("balls.nrrd")])).url);
    await viewer.setWindow(2000, 0);
    expect((await viewer.picture("axial")).width).toBe(2 * (await viewer.pane("axial").boundingBox()).width);
    const ball = await ballOn(viewer, "axial");
    const cdp = await page.context().newCDPSession(page);
    const [x, y] = await viewer.place("axial");
    const touch = (type, ...offsets) =>
      cdp.send("Input.dispatchTouchEvent", {
        type,
        touchPoints: offsets.map((dx, id) => ({ x: x + dx, y: y + 20, id })),
      });
    await touch("touchStart", -20, 20);
    await touch("touchMove", -30, 30);
    await touch("touchEnd");
    await expect
      .poll(async () => Math.round(((await ballOn(viewer, "axial")).count / ball.count) * 20) / 20)
      .toBe(2.25);
    expect(await windowOf(viewer)).toEqual([2000, 0]);
    await touch("touchStart", -30);
    await touch("touchMove", 40);
    await touch("touchEnd");
    await expect.poll(async () => (await windowOf(viewer))[0]).toBeGreaterThan(2000);
    await Promise.all([touch("touchStart", -30), touch("touchEnd"), touch("touchStart", -30), touch("touchEnd")]);
    await expect(viewer.pane("3d")).toBeHidden();
  });
});
