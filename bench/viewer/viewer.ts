// Times the viewer's real page in Chromium. Usage: LAMINA_BENCH_INPUT=SCAN npm run bench
import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { test, type CDPSession, type Page } from "@playwright/test";
import { settled, view } from "../../tests/viewer/driver";
import { writeOverlays } from "./overlays";

const INPUT = process.env.LAMINA_BENCH_INPUT ?? "phantom";
const RUNS = 3;
const MOVE_MS = 3000;
// As a common mouse reports.
const EVENT_MS = 8;

interface Picture {
  pane: string;
  quality: string;
  /** When the browser next painted, in milliseconds since 1970. */
  at: number;
}

declare global {
  interface Window {
    pictures: Picture[];
  }
}

function recordPictures(): void {
  window.pictures = [];
  addEventListener("picture", (event) => {
    const { detail } = event as CustomEvent<Omit<Picture, "at">>;
    requestAnimationFrame((time) => window.pictures.push({ ...detail, at: performance.timeOrigin + time }));
  });
}

async function picturesOf(page: Page): Promise<Picture[]> {
  await settled(page);
  // Thumbnails follow, and would count against the next case.
  await sleep(1200);
  return page.evaluate(() => window.pictures.splice(0));
}

/** Returns the pictures that were painted each second, and the seconds from the last event to full quality. */
async function move(page: Page, cdp: CDPSession, pane: string, how: "drag" | "wheel"): Promise<[number, number]> {
  const box = (await page.locator(`[data-pane="${pane}"]`).boundingBox())!;
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  await page.mouse.move(x, y);
  if (how === "drag") await page.mouse.down();
  const began = Date.now();
  const sent: Promise<unknown>[] = [];
  for (let ms = 0; ms < MOVE_MS; ms = Date.now() - began) {
    const event =
      how === "drag"
        ? ({
            type: "mouseMoved",
            button: "left",
            x: x + 150 * Math.sin(ms / 300),
            y: y + 40 * Math.sin(ms / 470),
          } as const)
        : ({ type: "mouseWheel", x, y, deltaX: 0, deltaY: 100 * Math.sign(Math.cos((Math.PI * ms) / 1000)) } as const);
    sent.push(cdp.send("Input.dispatchMouseEvent", event));
    await sleep(EVENT_MS);
  }
  const ended = Date.now();
  await Promise.all(sent);
  if (how === "drag") await page.mouse.up();
  const pictures = await picturesOf(page);
  // Two pictures between two paints are seen as one.
  const painted = new Set(
    pictures.filter((one) => one.pane === pane && one.at > began && one.at <= ended).map(({ at }) => at),
  );
  return [(1000 * painted.size) / (ended - began), (Math.max(...pictures.map(({ at }) => at)) - ended) / 1000];
}

async function heapMib(cdp: CDPSession): Promise<number> {
  await cdp.send("HeapProfiler.collectGarbage");
  const usage = (await cdp.send("Runtime.getHeapUsage")) as { usedSize: number; backingStorageSize?: number };
  return (usage.usedSize + (usage.backingStorageSize ?? 0)) / 2 ** 20;
}

type Overlays = ReturnType<typeof writeOverlays>;

/** The frame rates of scrolling and windowing with PET and labels, and of rotating with labels and no table. */
async function layeredRates(page: Page, { labels, pet }: Overlays): Promise<number[]> {
  const server = await view([INPUT, "--labels", labels, "--fuse", pet], {
    XDG_STATE_HOME: test.info().outputPath("state"),
  });
  try {
    await page.goto(server.url);
    await picturesOf(page);
    const cdp = await page.context().newCDPSession(page);
    // The middle slice has no organ, and this one has.
    await page.getByLabel("Axial slice").evaluate((slider: HTMLInputElement) => {
      slider.value = String(Math.round(0.6 * Number(slider.max)));
      slider.dispatchEvent(new Event("input"));
    });
    await picturesOf(page);
    const [scrolling] = await move(page, cdp, "axial", "wheel");
    const [windowing] = await move(page, cdp, "axial", "drag");
    await page.getByRole("button", { name: "Layers" }).click();
    await page.getByRole("region", { name: "Fused volume" }).getByLabel("Series").selectOption("");
    await page.getByRole("button", { name: "Cut" }).click();
    await page.getByLabel("Remove the CT table").check();
    await page.getByRole("button", { name: "Look" }).click();
    await picturesOf(page);
    const [rotating] = await move(page, cdp, "3d", "drag");
    return [scrolling, windowing, rotating];
  } finally {
    await server.stop();
  }
}

async function runOnce(page: Page, overlays: Overlays): Promise<Record<string, number>> {
  await page.addInitScript(recordPictures);
  const began = Date.now();
  const server = await view([INPUT]);
  try {
    await page.goto(server.url);
    const first = await picturesOf(page);
    const firstOf = (pane: string): number => first.find((one) => one.pane === pane)!.at;
    const cdp = await page.context().newCDPSession(page);
    const [scrolling] = await move(page, cdp, "axial", "wheel");
    const [windowing, slicesAtRest] = await move(page, cdp, "axial", "drag");
    const [rotating, volumeAtRest] = await move(page, cdp, "3d", "drag");
    const warm = await heapMib(cdp);
    await move(page, cdp, "axial", "wheel");
    const later = await heapMib(cdp);
    const layered = await layeredRates(page, overlays);
    return {
      "command to first picture, s": (first[0].at - began) / 1000,
      "command to all four, s": (Math.max(...["axial", "coronal", "sagittal", "3d"].map(firstOf)) - began) / 1000,
      "scrolling a slice, frames/s": scrolling,
      "windowing a slice, frames/s": windowing,
      "rotating in 3D, frames/s": rotating,
      "full quality after windowing, s": slicesAtRest,
      "full quality after rotating, s": volumeAtRest,
      "the tab's heap, MiB": warm,
      "the same after more scrolling, MiB": later,
      "scrolling with PET and labels, share": layered[0] / scrolling,
      "windowing with PET and labels, share": layered[1] / windowing,
      "rotating, labels and no table, share": layered[2] / rotating,
    };
  } finally {
    await server.stop();
  }
}

test("viewer", async ({ context }) => {
  mkdirSync(test.info().outputDir, { recursive: true });
  const overlays = writeOverlays(INPUT, test.info().outputDir);
  const runs: Record<string, number>[] = [];
  for (let i = 0; i < RUNS; i++) {
    const page = await context.newPage();
    runs.push(await runOnce(page, overlays));
    await page.close();
  }
  for (const name of Object.keys(runs[0])) {
    const values = runs.map((run) => run[name]);
    const median = values.sort((a, b) => a - b)[RUNS >> 1];
    console.log(
      `${name.padEnd(36)} ${median.toFixed(2).padStart(7)}   (${values.map((value) => value.toFixed(2)).join(", ")})`,
    );
  }
});
