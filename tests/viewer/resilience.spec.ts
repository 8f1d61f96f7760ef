// Tests lost connections, restarts, many tabs, long scans and live stacks.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { BUILD, ROOT, serve } from "./driver";
import { scan } from "./scans";
import { Viewer, expectNear, placeOf, test } from "./viewer";

/** A TCP proxy on another port, like `ssh -L`, that a test can cut. */
async function tunnelTo(url) {
  const sockets = new Set();
  const tunnel = { isCut: false };
  const server = createServer((near) => {
    if (tunnel.isCut) return near.destroy();
    const far = connect(+new URL(url).port, "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => undefined));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  tunnel.url = url.replace(/:\d+/, `:${server.address().port}`);
  tunnel.cut = () => ((tunnel.isCut = true), sockets.forEach((socket) => socket.destroy()));
  return tunnel;
}

test("a dropped connection and a reload lose nothing, not even the steps to undo", async ({ start, page }) => {
  const tunnel = await tunnelTo((await start([scan("balls.nrrd")])).url);
  const viewer = await new Viewer(page).visit(tunnel.url);
  await viewer.press("axial", "l");
  await viewer.drag("axial", [100, 100], [200, 100]);
  await viewer.press("3d", "ArrowLeft", "ArrowUp");
  tunnel.cut();
  await expect(page.getByRole("alert")).toContainText("connection is lost");
  await viewer.setWindow(4000, 0);
  tunnel.isCut = false;
  expect((await viewer.picture("axial")).middle[0]).toBe(191);
  await expect(page.getByRole("alert")).toHaveCount(0);

  const before = await viewer.picture("3d");
  await viewer.press("axial", "i");
  await page.reload();
  expect((await viewer.picture("axial")).middle[0]).toBe(64);
  expect((await viewer.picture("3d")).differenceFrom(before)).toBe(0);
  await expect(page.locator(".measurement")).toHaveCount(1);
  await viewer.button("Undo").click();
  expect((await viewer.picture("axial")).middle[0]).toBe(191);
});

test("eight tabs keep their own views, also while one draws without end", async ({ start, context }) => {
  const server = await start([scan("balls.nrrd")]);
  const viewers = await Promise.all(
    Array.from({ length: 8 }, async () => new Viewer(await context.newPage()).visit(server.url)),
  );
  const [busy, ...others] = viewers;
  await busy.button("Cinematic").click();
  await busy.labelled("Paths").fill("12");
  await busy.menu("Save", "Figure");
  await busy.page.getByRole("dialog").getByLabel("Width").fill("8000");
  await busy.page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await Promise.all(
    others.map(async (viewer, i) => {
      await viewer.setWindow(2550, 1000 + 1275 - 10 * (30 * i + 20));
      await viewer.press("3d", ...Array(i + 1).fill("ArrowLeft"));
    }),
  );
  const sides = new Set();
  for (const [i, viewer] of others.entries()) {
    expect((await viewer.picture("axial")).middle[0]).toBe(30 * i + 20);
    sides.add((await viewer.picture("3d")).where().x);
  }
  expect(sides.size).toBe(7);
  await expect(busy.page.getByText("Drawing the figure")).toBeVisible();
  // Ctrl-C ends the work that is under way.
  expect(await server.stop()).toBe(0);
});

test("3,000 slices scroll to the right one, and the tab's memory stays flat", async ({ open, page }) => {
  const viewer = await open(scan("long.nrrd"));
  await viewer.press("axial", "m");
  await viewer.setWindow(255, 2000);
  const cdp = await page.context().newCDPSession(page);
  async function memoryAfterScrolling() {
    for (let i = 0; i < 100; i++) await page.mouse.wheel(0, 100);
    await viewer.picture("axial");
    await cdp.send("HeapProfiler.collectGarbage");
    const { usedSize, backingStorageSize = 0 } = await cdp.send("Runtime.getHeapUsage");
    return usedSize + backingStorageSize;
  }
  await viewer.labelled("Axial slice").fill("1700");
  await viewer.hover("axial");
  const warm = await memoryAfterScrolling();
  await memoryAfterScrolling();
  expect((await memoryAfterScrolling()) - warm).toBeLessThan(1 << 20);
  await expect(viewer.caption("axial")).toHaveText("2001 / 3000");
  expectNear((await viewer.picture("axial")).middle[0], 127.5, 0.5);
});

test("the page follows a C++ program's stack", async ({ start, page }) => {
  const server = await start([], {}, () => serve(join(BUILD, "bin", "live_viewer"), []));
  const viewer = new Viewer(page);
  await page.goto(server.url);
  await expect
    .poll(async () => {
      const { left, right, top, bottom, count } = (await viewer.picture("coronal")).where();
      return count > 0 && Math.abs(right - left - (bottom - top)) < 2;
    })
    .toBe(true);
});

function servePython(program) {
  return serve(process.env.LAMINA_PYTHON ?? "/usr/bin/python3", ["-B", "-c", program], {
    PYTHONPATH: join(ROOT, "adapters", "python"),
    LAMINA_LIBRARY: join(BUILD, "bin", "liblamina.so"),
    DISPLAY: "",
    WAYLAND_DISPLAY: "",
    BROWSER: "",
  });
}

test("a half-typed number stays while a live stack changes the default window", async ({ start, page }) => {
  const program = `
import numpy as np, lamina
volume = np.zeros((3, 97, 97), np.int16)
volume[:, :, 60:] = 100
stack = lamina.Stack(volume)
print(lamina.view(stack).url, flush=True)
input()
with stack.edit():
    volume *= 4
    stack.mark_changed()
input()`;
  const server = await start([], {}, () => servePython(program));
  const viewer = await new Viewer(page).visit(server.url);
  const [width, level] = ["Width", "Level"].map((name) => viewer.section("Slices").getByLabel(name));
  const levelBefore = await level.inputValue();
  await width.fill("25");
  server.process.stdin.write("\n");
  await expect(level).not.toHaveValue(levelBefore);
  await width.pressSequentially("5");
  await width.press("Enter");
  await expect(viewer.pane("axial").locator(".window")).toContainText("255");

  await width.fill("7");
  await width.press("Escape");
  await expect(width).toHaveValue("255");
});

test("the page follows a Python program's arrays as they change and grow", async ({ start, page }) => {
  const program = `
import sys, numpy as np, lamina
volume = np.zeros((3, 97, 97), np.int16)
stack = lamina.Stack(volume)
print(lamina.view(stack).url, flush=True)
input()
with stack.edit():
    volume[1, :, 60:] = 200
    stack.mark_changed(1)
input()
with stack.edit() as edit:
    edit.append(np.full((97, 97), 77, np.int16))
input()`;
  const server = await start([], {}, () => servePython(program));
  const viewer = await new Viewer(page).visit(server.url);
  await viewer.setWindow(255, 127.5);
  const greys = async () => {
    const picture = await viewer.picture("axial");
    return [-30, 30].map((x) => picture.at(...placeOf(picture, x, 0))[0]);
  };
  expect(await greys()).toEqual([0, 0]);
  server.process.stdin.write("\n");
  await expect.poll(greys).toEqual([0, 200]);
  server.process.stdin.write("\n");
  await expect(viewer.caption("axial")).toContainText("/ 4");
  await viewer.press("axial", "PageDown");
  expect(await greys()).toEqual([77, 77]);
  // The program ends with a tab open, and without closing its viewer.
  server.process.stdin.write("\n");
  expect(await once(server.process, "exit")).toEqual([0, null]);
});

test("a page whose server was started anew says so, and still saves its session", async ({ start, page }) => {
  const first = await start([scan("time.nrrd")]);
  const viewer = await new Viewer(page).visit(first.url);
  await viewer.setWindow(77, 33);
  await first.stop();
  await start([scan("time.nrrd"), "--port", new URL(first.url).port]);
  const { bytes } = await viewer.download(() => viewer.button("Save session").click());
  expect(JSON.parse(bytes).panes.axial.scene.window).toEqual({ width: 77, level: 33 });
});
