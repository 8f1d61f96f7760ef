// Tests that work is never lost, and never lands on another scan.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { nrrd, scan } from "./scans";
import { Viewer, ownFile, test } from "./viewer";

function keptFiles() {
  const folder = join(process.env.XDG_STATE_HOME, "lamina", "work");
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return names.filter((name) => name.endsWith(".json")).map((name) => join(folder, name));
}

const keptText = () =>
  keptFiles()
    .map((path) => readFileSync(path, "utf8"))
    .join();
const patient = (name, file, slope) =>
  ownFile(
    `${name}/${file}`,
    nrrd([20, 20, 20], ([x]) => slope * (x + 9.5)),
  );

test("work outlives its server and its tab, and is offered until it is restored or discarded", async ({
  start,
  context,
}) => {
  const visit = async (server) => new Viewer(await context.newPage()).visit(server.url);
  const first = await start([scan("balls.nrrd")]);
  const before = await visit(first);
  await before.measure("axial", 100);
  await before.measure("axial", 140);
  await expect.poll(keptText).toContain("Length 2");
  expect(statSync(keptFiles()[0]).mode & 0o077).toBe(0);
  await first.stop();
  await before.page.close();

  const second = await start([scan("balls.nrrd")]);
  const ignoring = await visit(second);
  await expect(ignoring.section("Earlier work")).toContainText("2 measurements");
  // New work does not overwrite the old, and restoring keeps both.
  await ignoring.measure("axial", 60);
  await expect.poll(() => keptFiles().length).toBe(2);
  await ignoring.button("Restore").click();
  await expect(ignoring.page.locator(".measurement")).toHaveCount(3);
  await expect.poll(() => keptFiles().length).toBe(1);
  await ignoring.page.reload();
  await expect(ignoring.page.locator(".measurement")).toHaveCount(3);
  await expect(ignoring.section("Earlier work")).toHaveCount(0);
  await ignoring.page.close();

  const last = await visit(second);
  await expect(last.section("Earlier work")).toContainText("3 measurements");
  await last.button("Discard").click();
  await expect.poll(keptFiles).toEqual([]);
});

test("with the server stopped, a session is saved, an export says why not, and leaving asks", async ({
  start,
  page,
}) => {
  const server = await start([scan("balls.nrrd"), scan("time.nrrd")]);
  const viewer = await new Viewer(page).visit(server.url);
  await server.stop();
  await expect(page.getByRole("alert")).toContainText("connection is lost");
  await viewer.press("axial", "e", "Enter", "Control+ArrowRight", "Control+ArrowRight", "Control+ArrowUp", "Enter");
  await page.locator(".series", { hasText: "time.nrrd" }).click();
  const { workspace } = JSON.parse((await viewer.saveSession()).bytes);
  expect(workspace.views[workspace.series].settings.measurements).toMatchObject([{ kind: "ellipse" }]);
  await viewer.menu("Save", "CSV");
  await expect(page.getByText("were not exported")).toBeVisible();
  await expect(page.locator(".notice").last()).toContainText("connection to Lamina is lost");
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  expect(dialog.type()).toBe("beforeunload");
  await dialog.accept();
});

test("an open tab's work survives a discard in another tab, and restoring it takes nothing away", async ({
  start,
  context,
}) => {
  const visit = async (server) => new Viewer(await context.newPage()).visit(server.url);
  const server = await start([scan("balls.nrrd")]);
  const first = await visit(server);
  await first.measure("axial", 100);
  await expect.poll(keptText).toContain("Length 1");
  const before = statSync(keptFiles()[0]).mtimeMs;
  await (await visit(server)).button("Discard").click();
  await expect
    .poll(() => keptFiles().map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs > before))
    .toEqual([true]);

  const later = await visit(await start([scan("balls.nrrd"), "--fuse", scan("spot.nrrd")]));
  await later.button("Restore").click();
  await expect(later.page.locator(".measurement")).toHaveCount(1);
  await expect(later.pane("axial").locator(".color-bar")).toHaveCount(1);
});

test("two large files of one name that differ in one voxel are two series", async ({ open, page }) => {
  const empty = nrrd([140, 140, 140], () => 0);
  const paths = [0, 1].map((value) => ownFile(`${value}/seg.nrrd`, empty.fill(value, 9000, 9001)));
  await open(...paths, ownFile("copy/seg.nrrd", empty));
  await expect(page.locator(".series")).toHaveCount(2);
});

test("a large file is one series, also beside its copies in a stored and a compressed zip", async ({ open, page }) => {
  const path = ownFile(
    "ramp.nrrd",
    nrrd([140, 140, 140], ([x, y, z]) => x + 3 * y + 7 * z),
  );
  const program =
    "import zipfile\nfor m in 0, 8:\n with zipfile.ZipFile(f'{m}.zip', 'w', m) as z: z.write('ramp.nrrd')";
  execFileSync("python3", ["-c", program], { cwd: dirname(path) });
  await open(path, ...["0.zip", "8.zip"].map((name) => join(dirname(path), name)));
  await expect(page.locator(".series")).toHaveCount(1);
});

test("a session does not move measurements onto another curve", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.button("Measure").click();
  await viewer.button("Add points").click();
  for (const x of [100, 180, 260]) await viewer.click("axial", [x, 200]);
  await viewer.button("Straighten").click();
  await expect(viewer.caption(2)).toContainText("at ");
  const [{ path }, middle] = [await viewer.saveSession(), await viewer.caption(2).innerText()];
  await viewer.button("Remove the last").click();
  await expect(viewer.caption(2)).not.toHaveText(middle);
  await viewer.measure(2, 100);
  await viewer.drop(path);
  await expect(page.locator(".series")).toHaveCount(3);
  const { views } = JSON.parse((await viewer.saveSession()).bytes).workspace;
  const curves = Object.values(views).filter((view) => view.straightened_along);
  expect(
    curves.map((view) => [view.straightened_along.points_mm.length, view.settings.measurements?.length ?? 0]).sort(),
  ).toEqual([
    [2, 1],
    [3, 0],
  ]);
});

test("work that cannot be kept gets a warning", async ({ start, page }) => {
  const server = await start([scan("time.nrrd")], { XDG_STATE_HOME: ownFile("no-folder", "") });
  const viewer = await new Viewer(page).visit(server.url);
  await viewer.measure("axial", 100);
  await expect(viewer.labelled("Warnings")).toContainText(/not being kept.*XDG_STATE_HOME/);
});

test("a scan is known by its contents, and never by its place in the list", async ({ open, page }) => {
  const [p1, p2] = [patient("p1", "t1.nrrd", 1), patient("p2", "t1.nrrd", 2)];
  const viewer = await open(p1, p2, p1);
  await expect(page.locator(".series")).toHaveCount(2);
  await viewer.measure("axial", 100);
  await page.locator(".series").last().click();
  for (const y of [140, 180]) await viewer.measure("axial", y);
  expect((await viewer.exportedRows()).map(({ series }) => series)).toEqual([
    "t1.nrrd (1)",
    "t1.nrrd (2)",
    "t1.nrrd (2)",
  ]);
  const { path, bytes } = await viewer.saveSession();

  // Format 1 knew the two only as the first and the second of their name.
  const [id1, id2] = Object.keys(JSON.parse(bytes).workspace.views);
  const [name] = id1.split("-");
  const text = bytes.toString().replaceAll(id1, name).replaceAll(id2, `${name}-1`);
  const old = ownFile("old.json", text.replace('"format_version":3', '"format_version":1'));
  execFileSync("python3", ["-m", "zipfile", "-c", "p2.zip", "t1.nrrd"], { cwd: dirname(p2) });
  for (const [input, session] of [
    [p2, path],
    [p2, old],
    [join(dirname(p2), "p2.zip"), path],
  ]) {
    await open(input, "--session", session);
    await expect(page.locator(".measurement")).toHaveCount(2);
    await expect(viewer.labelled("Warnings")).toHaveCount(0);
  }

  await open(p1);
  await viewer.drop(old);
  await expect(page.locator(".loading")).toContainText("another scan");
  await page.locator(".series").click();
  await expect(page.locator(".measurement")).toHaveCount(1);
});

test("a session warns of another overlay, and keeps its spacing", async ({ open, page }) => {
  const [volume, own, other] = [
    patient("p1", "t1.nrrd", 3),
    patient("p1", "seg.nrrd", 1),
    patient("p2", "seg.nrrd", 2),
  ];
  const viewer = await open(volume, "--labels", own, "--spacing", "2");
  await viewer.measure("axial", 100);
  const length = await page.locator(".measurement text").textContent();
  const { path } = await viewer.saveSession();
  await open(volume, "--labels", other, "--session", path);
  await expect(page.getByRole("note")).toContainText("another label map");
  await expect(page.locator(".measurement text")).toHaveText(length);
  await expect(page.locator("body")).not.toContainText("another geometry");
  await open(volume, other, "--spacing", "2", "--session", path);
  await expect(viewer.labelled("Warnings")).toContainText("not the one that the session was saved with");
});

test("a session that is saved while the fused volume loads has that volume", async ({ start, page }) => {
  let fusedId;
  await page.routeWebSocket(/socket/, (toPage) => {
    const toServer = toPage.connectToServer();
    let firstId;
    toPage.onMessage((message) => {
      const { type, series } = JSON.parse(message);
      if (type === "describe" && series.id !== (firstId ??= series.id)) fusedId = series.id;
      else toServer.send(message);
    });
  });
  await page.goto((await start([scan("balls.nrrd"), "--fuse", scan("pet.nrrd")])).url);
  await expect(page.locator(".pane .window").first()).toBeVisible();
  await expect(page.getByText("Loading the fused volume")).toBeVisible();
  const { panes } = JSON.parse((await new Viewer(page).saveSession()).bytes);
  expect(panes.axial.content.fused.id).toBe(fusedId);
});

test("a session adds to the tab's measurements, and says so", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  await viewer.measure("axial", 100);
  const { path } = await viewer.saveSession();
  await viewer.measure("axial", 140);
  await viewer.drop(path);
  await expect(page.getByRole("note")).toContainText("added to this tab's work");
  await expect(page.locator(".measurement")).toHaveCount(2);
});

test("the series list survives damage, lists a folder once, and lets a series go", async ({ open, page }) => {
  const viewer = await open(scan("balls.nrrd"));
  const whole = nrrd([40, 40, 40], ([x, y, z]) => 999 * Math.sin(x * y + z));
  const start = whole.indexOf("\n\n") + 2;
  const header = whole.subarray(0, start).toString().replace("encoding: raw", "encoding: gzip");
  await viewer.drop(
    ownFile("cut.nrrd", Buffer.concat([Buffer.from(header), gzipSync(whole.subarray(start)).subarray(0, 9000)])),
  );
  await expect(page.getByRole("alert")).toContainText("cut.nrrd");
  await expect(page.locator(".series")).toHaveText([/balls/]);
  expect((await viewer.picture("axial")).middle[0]).toBe(255);

  await page.setViewportSize({ width: 1280, height: 330 });
  for (let i = 0; i < 2; i++) {
    await page.locator(".series").first().click();
    await viewer.drop(scan("cd"));
    await expect(page.locator(".series[aria-current=true]")).toContainText("Ramp");
  }
  await expect(page.locator(".series")).toHaveCount(3);
  await page.locator(".series").first().click();
  await viewer.drop(scan("time.nrrd"));
  await expect(page.locator(".series", { hasText: "time.nrrd" })).toBeInViewport({ ratio: 0.9 });
  await page.locator(".series", { hasText: "time.nrrd" }).hover();
  await viewer.button("Remove time.nrrd from the list").click();
  await expect(page.locator(".series[aria-current=true]")).toContainText("balls");
  await expect(page.locator(".series")).toHaveCount(3);
  await viewer.drop(scan("time.nrrd"));
  await expect(page.locator(".series")).toHaveCount(4);
});
