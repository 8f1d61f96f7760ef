// Shadows, lights, and cinematic while the camera moves.
import { expect } from "@playwright/test";
import { settled } from "./driver";
import { scan } from "./scans";
import { Viewer, expectNear, rendered, test } from "./viewer";

/** How much brighter the large ball is on its right than on its left. */
async function rightOverLeft(viewer) {
  const picture = await viewer.picture("3d");
  const [x, y, aside] = [picture.width / 2, picture.height / 2, picture.height / 12];
  return picture.at(x + aside, y)[1] - picture.at(x - aside, y)[1];
}

test("the light moves, stays with the patient if asked, and is kept in a session", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.press("3d", "1");
  await expect(viewer.labelled("Light side")).toHaveCount(0);
  await page.getByLabel("Shadows").check();
  expect(await rightOverLeft(viewer)).toBeLessThan(-20);
  await viewer.labelled("Light side").fill("60");
  expect(await rightOverLeft(viewer)).toBeGreaterThan(20);

  await viewer.button("From the left").click();
  await page.getByLabel("Light stays with the patient").check();
  // The camera is 90 degrees to the patient's left, and the light 60 more.
  expectNear(Number(await viewer.labelled("Light side").inputValue()), 150, 1);
  expect(await rightOverLeft(viewer)).toBeGreaterThan(20);

  const session = await viewer.saveSession();
  expect(JSON.parse(session.bytes).format_version).toBe(3);
  expect(rendered(scan("balls.nrrd"), session.path).differenceFrom(await viewer.picture("3d"))).toBe(0);
});

for (const [renderMs, mode] of [
  [1, "cinematic"],
  [5000, "composite"],
]) {
  test(`after a cinematic frame of ${renderMs} ms, a moving camera draws ${mode}`, async ({ start, page }) => {
    const moving = [];
    // The page decides by the time that the server reports, so this replaces it.
    await page.routeWebSocket(/./, (socket) => {
      const server = socket.connectToServer();
      socket.onMessage((message) => {
        const { type, may_reduce, scene } = JSON.parse(message);
        if (type === "frame" && may_reduce && scene.cinematic) moving.push(scene.mode);
        server.send(message);
      });
      server.onMessage((message) => {
        const end = 4 + message.readUInt32LE(0);
        const header = Buffer.from(`${message.subarray(4, end)}`.replace(/("render_ms":)[^,}]+/, `$1${renderMs}`));
        const length = Buffer.alloc(4);
        length.writeUInt32LE(header.length);
        socket.send(Buffer.concat([length, header, message.subarray(end)]));
      });
    });
    const viewer = await new Viewer(page).visit((await start([scan("balls.nrrd")])).url);
    await viewer.button("Cinematic").click();
    await viewer.labelled("Paths").fill("2");
    await expect(viewer.caption("3d")).toHaveText("Cinematic 4 / 4 paths");
    // The picture for the earlier number of paths can have that caption too.
    await settled(page);
    moving.length = 0;
    await viewer.press("3d", "ArrowLeft");
    await viewer.picture("3d");
    expect(moving).toEqual([mode]);
  });
}
