// Builds the `Content` and `Scene` of render requests from the workspace.
import { computed, signal } from "@preact/signals";
import { liveVersions } from "../server/library";
import type { Content, IsolineChoice, RegionChoice, Scene, SeriesChoice } from "../server/protocol";
import type { PaneCamera } from "./camera";
import { channelsOf, frameOf, timeOf } from "./channels";
import { lightsAround } from "./lights";
import { choiceWithin, labelListOf, loadedLayersOf, overlayChoice, type FusedLayer } from "./overlays";
import type { PaneName, Settings, TransferFunction } from "./schema";
import { perSeries, type SeriesState } from "./series_state";
import { cameraAt, type Pane } from "./slots";
import type { Point } from "./vec";

/** A fused volume's colours would hide a filled region. */
const regionStyle = (isOutline: boolean): object => ({
  labels: { opacity: 0.45, outline: isOutline, styles: [{ label: 1, color: "#ff5fe0" }] },
});

/** Null without a region, and until the series that it was grown on is open. */
export function regionChoice(state: SeriesState): RegionChoice | null {
  const { region } = state.settings.value;
  const source = region && choiceWithin(state, region.series, region.frame, region.suv);
  return source && { source, steps: region.steps };
}

const cutsByRegion = ({ state, name }: Pane): boolean => name === "3d" && state.settings.value.region?.cut !== "none";

const fusedChoice = (state: SeriesState, { settings }: FusedLayer, time: number): SeriesChoice =>
  overlayChoice(state, settings.series, time, settings.frame, settings.suv)!;

/** The voxels at a time frame, without cuts and the region, as measurements use them. */
export function voxelsAt(state: SeriesState, time: number, layers = loadedLayersOf(state)): Content {
  const [own, { labels }] = [state.series.value, state.settings.value];
  const [first = time, ...more] = own
    ? channelsOf(state).drawn.value.map((i) => frameOf(own, timeOf(own, time), i))
    : [];
  const [fused = null, ...more_fused] = layers.map((layer) => fusedChoice(state, layer, time));
  // A label map that cannot be read gets a warning, and the scan stays on the screen.
  const hasLabels = labels !== null && labelListOf(state).value?.error === undefined;
  return {
    volume: state.choice(first),
    more_channels: more.map((index) => ({ frame: index })),
    labels: hasLabels ? overlayChoice(state, labels.series, time) : null,
    fused,
    more_fused,
    region: null,
    region_cut: null,
    remove_table: false,
    lassos: [],
    lassos_cut_labels: false,
    lassos_cut_fused: false,
  };
}

export const voxelsOf = perSeries((state) => computed(() => voxelsAt(state, state.frame.value)));

/** Grows when a live stack among those shown changes. */
export const voxelsVersionOf = perSeries((state) =>
  computed(() => {
    const { volume, labels, fused, more_fused } = voxelsOf(state).value;
    return [volume, labels, fused, ...more_fused].reduce(
      (sum, one) => sum + (liveVersions.value[one?.id ?? ""] ?? 0),
      0,
    );
  }),
);

export function contentOf(pane: Pane, layers = loadedLayersOf(pane.state)): Content {
  const { state, name } = pane;
  const { remove_table, lassos, lassos_cut_labels, lassos_cut_fused, region } = state.settings.value;
  const chosen = regionChoice(state);
  return {
    ...voxelsAt(state, state.frame.value, layers),
    ...(name === "3d" && { remove_table, lassos, lassos_cut_labels, lassos_cut_fused }),
    ...(chosen &&
      (cutsByRegion(pane) ? { region_cut: { ...chosen, keeps_region: region?.cut === "keep" } } : { region: chosen })),
  };
}

export function isolinesOf({ state, name }: Pane): IsolineChoice[] {
  const layers = name === "3d" ? [] : loadedLayersOf(state).filter(({ isolines }) => isolines.length > 0);
  return layers.map((layer) => ({ series: fusedChoice(state, layer, state.frame.value), levels: layer.isolines }));
}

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

/** The style of each channel that is drawn. The first is the main stack's, and the others are further volumes. */
function channelStyles(state: SeriesState): object[] {
  const channels = channelsOf(state);
  return channels.drawn.value.map((i) => {
    const { visible, color, gamma } = channels.settings.value![i];
    const look = visible ? { color, opacity: state.settings.value.channel_opacity } : { color: [0, 0, 0], opacity: 0 };
    return { channel: { ...look, gamma }, window: channels.windowOf(i) };
  });
}

/** A scene of the volume alone. It has only the keys that its mode reads, so that other settings cause no redraw. */
export function plainScene(name: PaneName, camera: PaneCamera, size: Point, now: Settings): Scene {
  const { window, color_map, inverted, slab, crop, clip, mode, background } = now;
  const shared = { size, camera: camera.sceneCamera };
  if (name !== "3d") return { mode: "slice", ...shared, window, color_map, inverted, slab };
  return { mode, ...shared, ...modeFields(now), crop, clip_planes: clip ? [clip] : [], background };
}

/** A pane's scene, with the styles of all that `contentOf` names. `camera` may be for another size of this shape. */
export function sceneOf(
  pane: Pane,
  size: Point,
  camera = cameraAt(pane, size),
  layers = loadedLayersOf(pane.state),
): Scene {
  const now = pane.state.settings.value;
  const { labels } = now;
  const [firstChannel, ...moreChannels] = channelStyles(pane.state);
  const [firstFused, ...moreFused] = layers.map(({ window, settings: { color_map, opacity } }) => ({
    fusion: { window, color_map, opacity },
  }));
  const volumes = [
    ...moreChannels,
    ...moreFused,
    ...(regionChoice(pane.state) && !cutsByRegion(pane) ? [regionStyle(layers.length > 0)] : []),
  ];
  return {
    ...plainScene(pane.name, camera, size, now),
    ...(labels && { labels: { opacity: labels.opacity, outline: labels.outline, styles: labels.styles } }),
    ...firstFused,
    ...firstChannel,
    ...(volumes.length > 0 && { volumes }),
  };
}

const MAX_PANE_SIDE = 8192;
export const pixelRatio = signal(devicePixelRatio);

/** The scene of a pane with this size in CSS pixels, at full resolution: one pixel for each device pixel. */
export function paneScene(pane: Pane, [width, height]: Point, layers = loadedLayersOf(pane.state)): Scene {
  const ratio = Math.min(pixelRatio.value, MAX_PANE_SIDE / Math.max(width, height));
  const pixels = (side: number): number => Math.max(1, Math.round(side * ratio));
  return sceneOf(pane, [pixels(width), pixels(height)], cameraAt(pane, [width, height]), layers);
}
