import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "@playwright/test";
import { test } from "./viewer";

const promised = (name, release = "1.0") => fileURLToPath(new URL(`../promises/${release}/${name}`, import.meta.url));

test("a session of release 1.0 opens whole", async ({ open, page }) => {
  const [scan, session] = [promised("steps.nrrd"), promised("session.lamina.json")];
  const viewer = await open(scan, "--labels", scan, "--fuse", scan, "--session", session);
  await expect(page.locator(".measurement")).toHaveCount(2);
  await expect(page.locator("body")).not.toContainText("other voxels");
  const saved = JSON.parse((await viewer.saveSession()).bytes);
  // Release 1.0 gave the one file an id for each of its three roles.
  const before = readFileSync(session, "utf8").replace(/"7f49dd2881a08350(-\d)?"/g, `"${saved.workspace.series}"`);
  expect(saved.workspace.series).toMatch(/^7f49dd2881a08350-/);
  expect(saved.workspace).toMatchObject(JSON.parse(before).workspace);
  expect(saved.panes["3d"].content).toMatchObject({ lassos_cut_labels: false, lassos_cut_fused: false });
});

test("a session of release 1.1 opens whole", async ({ open, page }) => {
  const [scan, labels, session] = ["steps.nrrd", "block.seg.nrrd", "session.lamina.json"].map((name) =>
    promised(name, "1.1"),
  );
  const viewer = await open(scan, "--labels", labels, "--session", session);
  // The region has the two top slices of 16 voxels of 50 cubic millimetres, less one erased voxel.
  await expect(page.locator("body")).toContainText("1.55 ml");
  await expect(page.locator("body")).not.toContainText("other voxels");
  const saved = JSON.parse((await viewer.saveSession()).bytes);
  expect(saved.workspace).toMatchObject(JSON.parse(readFileSync(session, "utf8")).workspace);
});
