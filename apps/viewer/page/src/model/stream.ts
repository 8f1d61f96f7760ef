// Keeps one pane's picture up with its wishes: quick pictures while anything moves, and a lossless one at rest.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { messageOf, request } from "../server/connection";
import { voxelsVersion } from "../server/library";
import type { Content, FrameReport, Scene } from "../server/protocol";
import type { Lens } from "./lens";
import { contentOf, lensOf, paneScene } from "./scenes";
import { PANES, type PaneName } from "./schema";
import { facts, isReady, maximized } from "./state";
import { clamp } from "./vec";

interface Wish {
  content: Content;
  scene: Scene;
  lens: Lens;
}

/** What the canvas holds. Marks are drawn with its lens, so that they never part from the picture. */
export interface Shown extends Wish {
  quality: "quick" | "refining" | "full";
  report: FrameReport;
  /** From the request to the decoded picture. */
  ms: number;
}

/** The share of the pane's side and the multiple of the step, from the best to the quickest. */
const LEVELS = [
  [1, 1],
  [0.7, 1],
  [0.5, 1],
  [0.5, 2],
  [0.5, 3.5],
  [0.5, 6],
];
const LAST_SLICE_LEVEL = 2;
const MS_TO_REST = 110;
const LONGEST_REFINING_MS = 700;

export const lastShown = signal<Shown | null>(null);
/** How long the last stack took to reach the GPU. */
export const lastUploadMs = signal<number | null>(null);

let restTimer: number | undefined;

// A full picture in any pane would take the cores from the one that moves.
function noteMovement(): void {
  clearTimeout(restTimer);
  restTimer = window.setTimeout(() => {
    restTimer = undefined;
    for (const pane of PANES) streams[pane].wake();
  }, MS_TO_REST);
  for (const pane of PANES) streams[pane].pauseRefining();
}

class Stream {
  readonly canvas = document.createElement("canvas");
  readonly shown = signal<Shown | null>(null);
  readonly error = signal<string | null>(null);
  /** The last wish that has a picture or an error. */
  private readonly met = signal<Wish | null>(null);
  private readonly wish = signal<Wish | null>(null);
  readonly isBehind = computed(() => this.wish.value !== null && this.met.value !== this.wish.value);
  readonly isSettled = computed(
    () =>
      this.wish.value === null ||
      (!this.isBehind.value && (this.error.value !== null || this.shown.value?.quality === "full")),
  );

  private readonly context = this.canvas.getContext("bitmaprenderer");
  private running?: { control: AbortController; wish: Wish; isQuick: boolean };
  private level: number;
  private trend = 0;

  constructor(private readonly pane: PaneName) {
    this.level = pane === "3d" ? 3 : 1;
  }

  /** Follows the workspace from now on. */
  start(): void {
    const next = computed(() => {
      const isVisible = isReady.value && (maximized.value ?? this.pane) === this.pane;
      return isVisible ? { content: contentOf(this.pane), scene: paneScene(this.pane), lens: lensOf(this.pane) } : null;
    });
    const key = computed(
      () => next.value && JSON.stringify([next.value.content, next.value.scene, voxelsVersion.value]),
    );
    effect(() => {
      void key.value;
      untracked(() => this.want(next.value && { ...next.value }));
    });
  }

  private want(wish: Wish | null): void {
    this.wish.value = wish;
    // One patient's picture must never stand under another's name.
    if (wish?.content.volume.id !== this.shown.value?.content.volume.id) {
      this.shown.value = this.error.value = null;
      this.context?.transferFromImageBitmap(null);
    }
    if (this.running && this.running.wish.content.volume.id !== wish?.content.volume.id) this.running.control.abort();
    noteMovement();
    this.wake();
  }

  pauseRefining(): void {
    if (this.running && !this.running.isQuick) this.running.control.abort();
  }

  wake(): void {
    const wish = this.wish.value;
    if (this.running || !wish || this.isSettled.value) return;
    if (this.isBehind.value) void this.draw(wish, this.quickScene(wish.scene), "quick");
    else if (restTimer === undefined) void this.draw(wish, ...this.restingScene(wish.scene));
  }

  private quickScene(scene: Scene): Scene {
    const [share, steps] = LEVELS[this.level];
    const size = scene.size.map((side) => Math.ceil(side * share)) as [number, number];
    const mode = scene.mode === "cinematic" ? "composite" : scene.mode;
    return { ...scene, mode, size, ...(steps > 1 && { step_mm: steps * facts.value.automatic.step_mm }) };
  }

  // Paths double from frame to frame, until a frame would keep the user waiting.
  private restingScene(scene: Scene): [Scene, Shown["quality"]] {
    const shown = this.shown.value;
    if (!scene.cinematic || !shown) return [scene, "full"];
    const done = shown.quality === "refining" ? (shown.scene.cinematic?.samples ?? 0) : 0;
    const more = done === 0 ? 2 : clamp(Math.floor((this.lastPaths * LONGEST_REFINING_MS) / shown.ms), 1, done);
    const samples = Math.min(scene.cinematic.samples, done + more);
    this.lastPaths = samples - done;
    return [
      { ...scene, cinematic: { ...scene.cinematic, samples } },
      samples === scene.cinematic.samples ? "full" : "refining",
    ];
  }

  private lastPaths = 0;

  // One odd frame, such as the first of a series, moves nothing.
  private adapt(ms: number): void {
    const budget = this.pane === "3d" ? 30 : 15;
    const vote = ms > budget ? 1 : ms < 0.45 * budget ? -1 : 0;
    this.trend = vote === Math.sign(this.trend) ? this.trend + vote : vote;
    if (Math.abs(this.trend) < 2) return;
    this.level = clamp(this.level + vote, 0, this.pane === "3d" ? LEVELS.length - 1 : LAST_SLICE_LEVEL);
    this.trend = 0;
  }

  private async draw(wish: Wish, scene: Scene, quality: Shown["quality"]): Promise<void> {
    const [control, began, isQuick] = [new AbortController(), performance.now(), quality === "quick"];
    this.running = { control, wish, isQuick };
    try {
      const { result: report, bytes } = await request(
        "frame",
        { content: wish.content, scene, lossless: !isQuick },
        { signal: control.signal },
      );
      const picture = await createImageBitmap(new Blob([bytes]), { colorSpaceConversion: "none" });
      const shown = { ...wish, scene, quality, report, ms: performance.now() - began };
      if (isQuick) this.adapt(shown.ms);
      if (wish.content.volume.id === this.wish.value?.content.volume.id) this.show(picture, shown, wish);
      picture.close();
    } catch (error) {
      if (!control.signal.aborted) {
        this.error.value = messageOf(error);
        this.met.value = wish;
      }
    }
    this.running = undefined;
    this.wake();
  }

  private show(picture: ImageBitmap, shown: Shown, wish: Wish): void {
    if (this.canvas.width !== picture.width) this.canvas.width = picture.width;
    if (this.canvas.height !== picture.height) this.canvas.height = picture.height;
    this.context?.transferFromImageBitmap(picture);
    batch(() => {
      lastShown.value = this.shown.value = shown;
      lastUploadMs.value = shown.report.upload_ms ?? lastUploadMs.value;
      this.error.value = null;
      this.met.value = wish;
    });
    this.canvas.dispatchEvent(
      new CustomEvent("picture", { bubbles: true, detail: { pane: this.pane, quality: shown.quality } }),
    );
  }
}

export const streams = Object.fromEntries(PANES.map((pane) => [pane, new Stream(pane)])) as Record<PaneName, Stream>;
/** Nothing is being drawn but what refines, so there is time for thumbnails. */
export const isIdle = computed(() =>
  PANES.every(
    (pane) =>
      streams[pane].isSettled.value ||
      (!streams[pane].isBehind.value && streams[pane].shown.value?.quality === "refining"),
  ),
);
