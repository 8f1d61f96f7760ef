// Requests frames for each pane: quick JPEGs while anything moves, and a lossless frame at rest.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { messageOf, request } from "../server/connection";
import type { Content, FrameReport, IsolineChoice, Scene } from "../server/protocol";
import type { PaneCamera } from "./camera";
import { channelsOf } from "./channels";
import { isSameJson } from "./json";
import { contentOf, isolinesOf, paneScene, voxelsVersionOf } from "./scenes";
import { SLOTS, activeSlot, cameraAt, type Pane, type Slot } from "./slots";
import { clamp } from "./vec";

/** What a pane should show now. */
interface FrameRequest {
  pane: Pane;
  content: Content;
  isolines: IsolineChoice[];
  scene: Scene;
  camera: PaneCamera;
}

/** The frame on the canvas. Markups are drawn with its camera, so that they always line up with it. */
export interface ShownFrame extends FrameRequest {
  quality: "quick" | "refining" | "full";
  report: FrameReport;
  /** From the request to the decoded picture. */
  ms: number;
}

/** One step of the adaptive quality that is used during interaction. */
interface QualityLevel {
  /** The resolution, as a fraction of the pane's width and height. */
  fraction: number;
  /** A multiple of the step along a ray. */
  steps: number;
  /** The range of frame times. Faster frames move to the finer level, and slower frames to the coarser. */
  ms: [number, number];
}

const SLICE_LEVELS: QualityLevel[] = [
  { fraction: 1, steps: 1, ms: [0, 15] },
  { fraction: 0.7, steps: 1, ms: [7, 15] },
  { fraction: 0.5, steps: 1, ms: [7, Infinity] },
];
// The coarsest step saves little time and is visible, so its threshold is higher.
const VOLUME_LEVELS: QualityLevel[] = [
  { fraction: 1, steps: 1, ms: [0, 30] },
  { fraction: 0.7, steps: 1, ms: [14, 30] },
  { fraction: 0.5, steps: 1, ms: [14, 30] },
  { fraction: 0.5, steps: 2, ms: [17, 30] },
  { fraction: 0.5, steps: 3.5, ms: [20, 66] },
  { fraction: 0.5, steps: 6, ms: [45, Infinity] },
];
// With overlays, the renderer stops skipping empty space at longer steps than this, and so gets slower.
const MAX_STEPS_WITH_OVERLAYS = 3.5;
// While it moves, cinematic takes the first of these resolutions whose frames are quick enough.
const CINEMATIC_LEVELS = [
  { fraction: 1, ms: 30 },
  { fraction: 0.7, ms: 30 },
  { fraction: 0.5, ms: 66 },
];
const MOVING_SAMPLES = 2;
const IDLE_DELAY_MS = 110;
// A slice with overlays takes about twice as long, so it is drawn half as often while another pane is active.
const INACTIVE_PANE_INTERVAL_MS = { plain: 160, overlaid: 320 };
const MAX_REFINE_MS = 700;
// A pyramid sharpens by this many levels with each frame.
const LEVELS_PER_STEP = 2;

export const lastShown = signal<ShownFrame | null>(null);
/** How long the last stack took to reach the GPU. */
export const lastUploadMs = signal<number | null>(null);

let idleTimer: number | undefined;

// Postpones full-quality frames in all panes, because they would take CPU time from the pane that moves.
function noteMovement(): void {
  clearTimeout(idleTimer);
  idleTimer = window.setTimeout(() => {
    idleTimer = undefined;
    for (const stream of streams) stream.wake();
  }, IDLE_DELAY_MS);
  for (const stream of streams) stream.pauseRefining();
}

// Prefers `ImageDecoder`: a Blob passes through another browser process, which costs more than the decoding.
async function decode(data: Uint8Array<ArrayBuffer>, type: string): Promise<ImageBitmap> {
  if (!("ImageDecoder" in window)) return createImageBitmap(new Blob([data], { type }));
  const decoder = new ImageDecoder({ data, type });
  const { image } = await decoder.decode();
  const picture = await createImageBitmap(image);
  image.close();
  decoder.close();
  return picture;
}

/** Identifies the series and cuts that a request needs, whatever its time frame and the strokes of its region. */
const contentKey = (wanted: FrameRequest | null): string =>
  JSON.stringify(wanted?.content ?? null, (key, value: unknown) => (key === "frame" || key === "steps" ? 0 : value));

const hasOverlays = ({ content, scene }: FrameRequest): boolean =>
  Boolean(content.labels ?? content.fused ?? scene.volumes);

const areOfOnePane = (a: FrameRequest | null, b: FrameRequest | null): boolean =>
  a?.pane.state === b?.pane.state && a?.pane.name === b?.pane.name;

/** Requests frames for one pane. At most one is in flight, and a newer request replaces a waiting one. */
class FrameStream {
  readonly canvas = document.createElement("canvas");
  readonly shown = signal<ShownFrame | null>(null);
  readonly error = signal<string | null>(null);
  /** The last request that ended with a frame or an error. */
  private readonly completed = signal<FrameRequest | null>(null);
  private readonly wanted = signal<FrameRequest | null>(null);
  readonly isBehind = computed(() => this.wanted.value !== null && this.completed.value !== this.wanted.value);
  readonly isSettled = computed(
    () =>
      this.wanted.value === null ||
      (!this.isBehind.value && (this.error.value !== null || this.shown.value?.quality === "full")),
  );
  /** The pane is drawing, or it waits for the histograms of its channels. */
  readonly isBusy = computed(() => {
    const state = this.slot.state.value;
    const awaitsChannels = this.slot.isVisible.value && state.isReady.value && !channelsOf(state).areReady.value;
    return awaitsChannels || !this.isSettled.value;
  });

  private readonly context = this.canvas.getContext("bitmaprenderer", { alpha: false });
  private inFlight?: { control: AbortController; wanted: FrameRequest; isQuick: boolean };
  private levels = SLICE_LEVELS;
  private level = 1;
  private trend = 0;
  private lastSamples = 0;
  /** The speed of the last cinematic frame that did not refine an earlier one. */
  private cinematicMsPerPixel = Infinity;
  private changedAt = 0;
  private requestedAt = 0;

  constructor(private readonly slot: Slot) {}

  /** Follows the workspace from now on. */
  start(): void {
    const next = computed((): FrameRequest | null => {
      const [pane, size] = [this.slot.pane.value, this.slot.size.value];
      if (!this.slot.isVisible.value || !pane.state.isReady.value || !channelsOf(pane.state).areReady.value)
        return null;
      const [content, isolines] = [contentOf(pane), isolinesOf(pane)];
      return { pane, content, isolines, scene: paneScene(pane, size), camera: cameraAt(pane, size) };
    });
    const key = computed(() => {
      if (!next.value) return null;
      const { pane, content, isolines, scene } = next.value;
      return JSON.stringify([pane.state.id, pane.name, content, isolines, scene, voxelsVersionOf(pane.state).value]);
    });
    effect(() => {
      void key.value;
      untracked(() => this.setWanted(next.value && { ...next.value }));
    });
  }

  private setWanted(wanted: FrameRequest | null): void {
    this.wanted.value = wanted;
    this.changedAt = performance.now();
    // Clear the canvas, so that one patient's image never appears under another's name.
    if (!areOfOnePane(wanted, this.shown.value)) {
      this.shown.value = this.error.value = null;
      this.context?.transferFromImageBitmap(null);
    }
    const levels = this.slot.name.value === "3d" ? VOLUME_LEVELS : SLICE_LEVELS;
    if (levels !== this.levels) [this.levels, this.level] = [levels, levels === VOLUME_LEVELS ? 3 : 1];
    // Let a quick frame finish, unless it is waiting for a series or a cut that is no longer wanted.
    if (this.inFlight && contentKey(this.inFlight.wanted) !== contentKey(wanted)) this.inFlight.control.abort();
    noteMovement();
    this.wake();
  }

  pauseRefining(): void {
    if (this.inFlight && !this.inFlight.isQuick) this.inFlight.control.abort();
  }

  wake(): void {
    const wanted = this.wanted.value;
    if (this.inFlight || !wanted || this.isSettled.value) return;
    if (this.isBehind.value) {
      if (!this.yieldsToActivePane(wanted)) void this.draw(wanted, this.quickScene(wanted), "quick");
    } else if (idleTimer === undefined) {
      void this.draw(wanted, ...this.idleScene(wanted.scene));
    }
  }

  // While one change redraws several panes, the active pane gets most of the time. The same plane of a linked
  // series keeps up with it.
  private yieldsToActivePane(wanted: FrameRequest): boolean {
    const active = streamOf(activeSlot.value);
    const now = performance.now();
    const isOwnChange = !isSameJson(wanted.scene, this.completed.value?.scene);
    return (
      active.slot.name.value !== wanted.pane.name &&
      isOwnChange &&
      now - active.changedAt < IDLE_DELAY_MS / 2 &&
      now - this.requestedAt < INACTIVE_PANE_INTERVAL_MS[hasOverlays(wanted) ? "overlaid" : "plain"] &&
      this.level > 0
    );
  }

  private quickScene(wanted: FrameRequest): Scene {
    const { scene } = wanted;
    const sizeAt = (share: number): Scene["size"] => [
      Math.ceil(scene.size[0] * share),
      Math.ceil(scene.size[1] * share),
    ];
    const fullMs = this.cinematicMsPerPixel * scene.size[0] * scene.size[1];
    const traced = CINEMATIC_LEVELS.find((level) => fullMs * level.fraction ** 2 <= level.ms);
    if (scene.cinematic && traced)
      return { ...scene, size: sizeAt(traced.fraction), cinematic: { ...scene.cinematic, samples: MOVING_SAMPLES } };
    const { fraction, steps: longest } = this.levels[this.level];
    const steps = hasOverlays(wanted) ? Math.min(longest, MAX_STEPS_WITH_OVERLAYS) : longest;
    return {
      ...scene,
      ...(scene.cinematic && { mode: "composite", shadows: true }),
      size: sizeAt(fraction),
      ...(steps > 1 && { step_mm: steps * this.slot.state.value.details.value.automatic.step_mm }),
    };
  }

  // Progressive refinement: cinematic samples double with each frame, until a frame would take too long.
  private idleScene(scene: Scene): [Scene, ShownFrame["quality"]] {
    const shown = this.shown.value;
    if (!scene.cinematic || !shown) return [scene, "full"];
    const done = shown.quality === "refining" ? (shown.scene.cinematic?.samples ?? 0) : 0;
    const more =
      done === 0 ? MOVING_SAMPLES : clamp(Math.floor((this.lastSamples * MAX_REFINE_MS) / shown.ms), 1, done);
    const samples = Math.min(scene.cinematic.samples, done + more);
    this.lastSamples = samples - done;
    return [
      { ...scene, cinematic: { ...scene.cinematic, samples } },
      samples === scene.cinematic.samples ? "full" : "refining",
    ];
  }

  // Changes level after two slow or two fast frames in a row, so that one outlier changes nothing.
  private adapt(ms: number): void {
    const [minMs, maxMs] = this.levels[this.level].ms;
    const vote = ms > maxMs ? 1 : ms < minMs ? -1 : 0;
    this.trend = vote === Math.sign(this.trend) ? this.trend + vote : vote;
    if (Math.abs(this.trend) < 2) return;
    this.level += vote;
    this.trend = 0;
  }

  private async draw(wanted: FrameRequest, scene: Scene, quality: ShownFrame["quality"]): Promise<void> {
    const [control, began, isQuick] = [new AbortController(), performance.now(), quality === "quick"];
    this.requestedAt = began;
    this.inFlight = { control, wanted, isQuick };
    const finest_level = isQuick ? 0 : Math.max(0, (this.shown.value?.report.pyramid?.level ?? 0) - LEVELS_PER_STEP);
    try {
      const { result: report, bytes } = await request(
        "frame",
        {
          content: wanted.content,
          isolines: wanted.isolines,
          scene,
          lossless: !isQuick,
          may_reduce: isQuick,
          finest_level,
        },
        { signal: control.signal },
      );
      const picture = await decode(bytes, isQuick ? "image/jpeg" : "image/png");
      const isCoarse = !isQuick && report.pyramid !== null && report.pyramid.level > report.pyramid.best_level;
      const shown: ShownFrame = {
        ...wanted,
        scene,
        quality: isCoarse ? "refining" : quality,
        report,
        ms: performance.now() - began,
      };
      if (scene.mode !== "cinematic") {
        if (isQuick && areOfOnePane(wanted, this.wanted.value)) this.adapt(shown.ms);
      } else if (scene.cinematic && scene.cinematic.samples <= MOVING_SAMPLES) {
        this.cinematicMsPerPixel = report.render_ms / (scene.size[0] * scene.size[1]);
      }
      if (areOfOnePane(wanted, this.wanted.value)) this.show(picture, shown, wanted);
      picture.close();
    } catch (error) {
      if (!control.signal.aborted && areOfOnePane(wanted, this.wanted.value)) {
        this.error.value = messageOf(error);
        this.completed.value = wanted;
      }
    }
    this.inFlight = undefined;
    this.wake();
  }

  private show(picture: ImageBitmap, shown: ShownFrame, wanted: FrameRequest): void {
    if (this.canvas.width !== picture.width) this.canvas.width = picture.width;
    if (this.canvas.height !== picture.height) this.canvas.height = picture.height;
    this.context?.transferFromImageBitmap(picture);
    batch(() => {
      lastShown.value = this.shown.value = shown;
      lastUploadMs.value = shown.report.upload_ms ?? lastUploadMs.value;
      this.error.value = null;
      this.completed.value = wanted;
    });
    this.canvas.dispatchEvent(
      new CustomEvent("picture", { bubbles: true, detail: { pane: shown.pane.name, quality: shown.quality } }),
    );
  }
}

const streams = SLOTS.map((slot) => new FrameStream(slot));
export const streamOf = (slot: Slot): FrameStream => streams[slot.index];

/** Every pane is finished or only refining, so there is time for thumbnails. */
export const isIdle = computed(() =>
  streams.every(
    ({ isSettled, isBehind, shown }) => isSettled.value || (!isBehind.value && shown.value?.quality === "refining"),
  ),
);
