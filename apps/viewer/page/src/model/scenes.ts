// Builds the `Content` and `Scene` of render requests from the workspace.
import { computed, signal, type Signal } from "@preact/signals";
import { liveQuery } from "../server/query";
import { throttledVersions, liveVersions, seriesById } from "../server/library";
import type { Content, Scene, SeriesChoice } from "../server/protocol";
import { PaneCamera } from "./camera";
import { channelSettings, drawnChannels, frameOf, timeCount, timeOf, windowOfChannel } from "./channels";
import { lightsAround } from "./lights";
import type { PaneName, Settings, TransferFunction } from "./schema";
import { frame, navigation, fusedQuery, series, seriesId, settings } from "./state";
import type { Point } from "./vec";

/** In CSS pixels. A hidden pane keeps its last size. */
export const paneSizes: Record<PaneName, Signal<Point>> = {
  axial: signal([512, 512]),
  coronal: signal([512, 512]),
  sagittal: signal([512, 512]),
  "3d": signal([512, 512]),
};

export const cameraOf = (pane: PaneName, size = paneSizes[pane].value): PaneCamera =>
  PaneCamera.of(pane, navigation.value, settings.value.orthographic, size);

/** An overlay with as many frames or time points as the volume shows the same one. Undefined for others. */
function matchingFrame(id: string, index: number): number | undefined {
  const [overlay, main] = [seriesById(id), series.value];
  if (!overlay || !main) return undefined;
  if (overlay.frames === main.frames) return index;
  return timeCount(overlay) === timeCount(main) && timeCount(main) > 1
    ? frameOf(overlay, timeOf(main, index), 0)
    : undefined;
}

export const followsTimeFrame = (id: string): boolean => matchingFrame(id, 0) !== undefined;

/** Null until the overlay's files have been opened. */
function overlayChoice(id: string | undefined, time: number, ownFrame = 0, suv = false): SeriesChoice | null {
  return id !== undefined && seriesById(id) ? { id, frame: matchingFrame(id, time) ?? ownFrame, suv } : null;
}

/** The content at a time frame, without cuts, as slices and measurements use it. */
export function uncutContentAt(time: number): Content {
  const { suv, labels, fused } = settings.value;
  const own = series.value;
  const [first = time, ...more] = own ? drawnChannels.value.map((i) => frameOf(own, timeOf(own, time), i)) : [];
  return {
    volume: { id: seriesId.value, frame: first, suv },
    more_channels: more.map((index) => ({ frame: index })),
    labels: overlayChoice(labels?.series, time),
    fused: fusedQuery.details.value && overlayChoice(fused?.series, time, fused?.frame, fused?.suv),
    remove_table: false,
    lassos: [],
  };
}

export const uncutContent = computed(() => uncutContentAt(frame.value));

/** Grows when a live stack among those shown changes. */
export const voxelsVersion = computed(() => {
  const { volume, labels, fused } = uncutContent.value;
  return [volume, labels, fused].reduce((sum, one) => sum + (liveVersions.value[one?.id ?? ""] ?? 0), 0);
});

export function contentOf(pane: PaneName): Content {
  const { remove_table, lassos } = settings.value;
  return pane === "3d" ? { ...uncutContent.value, remove_table, lassos } : uncutContent.value;
}

export const labelList = liveQuery(
  "labels",
  () => {
    const chosen = overlayChoice(settings.value.labels?.series, 0);
    return chosen && { series: chosen };
  },
  computed(() => throttledVersions.value[settings.value.labels?.series ?? ""] ?? 0),
).reply;

export const fusedWindow = computed(() => {
  const details = fusedQuery.details.value;
  return settings.value.fused?.window ?? details?.own_window ?? details?.windows.mip ?? null;
});

export function shifted(transfer: TransferFunction, shift: number): TransferFunction {
  return {
    ...transfer,
    opacity: transfer.opacity.map(([value, opacity]) => [value + shift, opacity]),
    color: transfer.color.map(([value, color]) => [value + shift, color]),
  };
}

function modeFields(now: Settings): object {
  const { mode, lighting, cinematic, color_map, inverted } = now;
  const transfer_function = shifted(now.transfer_function, now.shift);
  const lights = now.light && { lights: lightsAround(now.light) };
  const shadows = now.shadows && lighting.enabled && { shadows: true, ...lights };
  if (mode === "composite") return { transfer_function, lighting, ...shadows };
  if (mode === "cinematic") return { transfer_function, cinematic, ...lights };
  if (mode === "iso") return { isosurface: { value: now.isovalue }, lighting, ...shadows };
  return { window: now.projection_windows[mode], color_map, inverted };
}

/** The keys that draw the first channel as the main stack, and the others as further volumes. */
function channelFields(now: Settings): object | undefined {
  const all = now.channels && channelSettings.value;
  if (!all) return undefined;
  const [first, ...volumes] = drawnChannels.value.map((i) => {
    const { visible, color, gamma } = all[i];
    const look = visible ? { color, opacity: now.channel_opacity } : { color: [0, 0, 0], opacity: 0 };
    return { channel: { ...look, gamma }, window: windowOfChannel(i) };
  });
  return { ...first, volumes };
}

/** A pane's scene. It has only the keys that its mode reads, so that changing other settings causes no redraw. */
export function sceneOf(pane: PaneName, camera: PaneCamera, size: Point, now = settings.value): Scene {
  const { window, color_map, inverted, slab, labels, fused, crop, clip, mode, background } = now;
  const shared = {
    size,
    camera: camera.sceneCamera,
    ...(labels && { labels: { opacity: labels.opacity, outline: labels.outline, styles: labels.styles } }),
    ...(fused && { fusion: { window: fusedWindow.value, color_map: fused.color_map, opacity: fused.opacity } }),
  };
  if (pane !== "3d") return { mode: "slice", ...shared, window, color_map, inverted, slab, ...channelFields(now) };
  return {
    mode,
    ...shared,
    ...modeFields(now),
    ...channelFields(now),
    crop,
    clip_planes: clip ? [clip] : [],
    background,
  };
}

const MAX_PANE_SIDE = 8192;
export const pixelRatio = signal(devicePixelRatio);

/** A pane's scene at full resolution: one pixel for each device pixel. */
export function paneScene(pane: PaneName): Scene {
  const [width, height] = paneSizes[pane].value;
  const ratio = Math.min(pixelRatio.value, MAX_PANE_SIDE / Math.max(width, height));
  const pixels = (side: number): number => Math.max(1, Math.round(side * ratio));
  return sceneOf(pane, cameraOf(pane), [pixels(width), pixels(height)]);
}
