// The shapes and words that lie over a pane's picture. The screen draws them as SVG, and a figure on a canvas.
import { initialState } from "../server/library";
import type { FrameReport } from "../server/protocol";
import type { PaneCamera } from "./camera";
import { channelsOf } from "./channels";
import { formatNumber, toHex, withUnit } from "./format";
import { ellipseOf, measurementLabels } from "./measurements";
import { loadedLayersOf, type FusedLayer } from "./overlays";
import { slicesAlong } from "./planes";
import type { Measurement, Window } from "./schema";
import type { SeriesState } from "./series_state";
import type { Pane } from "./slots";
import { along, areParallel, clamp, dot, extentAlong, type Point, type Vec } from "./vec";

export const LINE_HEIGHT = 15;
// An ellipse over four fused volumes needs this many.
const MAX_LINES = 11;
const MAX_TILT_RADIANS = Math.PI / 6;

const isInPlane = ({ forward }: Measurement, camera: PaneCamera): boolean => areParallel(forward, camera.forward);

export const pathOf = (points: Point[]): string =>
  `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

function outlineOf(measurement: Measurement): Vec[] {
  if (measurement.kind !== "ellipse") return measurement.points_mm;
  const { center_mm, first_mm, second_mm } = ellipseOf(measurement);
  return Array.from({ length: 97 }, (_, i) =>
    along(along(center_mm, first_mm, Math.cos((i * Math.PI) / 48)), second_mm, Math.sin((i * Math.PI) / 48)),
  );
}

export interface MeasurementMark {
  outline: string;
  points: Point[];
  lines: string[];
  /** Where the first line's baseline begins or ends. */
  at: Point;
  anchor: "start" | "end";
  /** It was drawn in a plane at an angle to this one. It is dashed, and cannot be dragged. */
  isTilted: boolean;
}

/** An ellipse has a line for each channel, which could fill the pane. The Measure panel shows all lines. */
const shortened = (lines: string[]): string[] =>
  lines.length <= MAX_LINES ? lines : [...lines.slice(0, MAX_LINES - 1), `and ${lines.length - MAX_LINES + 1} more`];

export function markOf(measurement: Measurement, camera: PaneCamera, state: SeriesState): MeasurementMark {
  const points = measurement.points_mm.map((point) => camera.toPane(point));
  const lines = shortened(measurementLabels(measurement, state));
  const xs = points.map(([x]) => x);
  const width = 8 * Math.max(0, ...lines.map((line) => line.length));
  const fitsRight = Math.max(...xs) + width < camera.width - 20;
  const left = Math.min(...xs) - 10;
  const x = fitsRight ? Math.max(...xs) + 10 : left > 0 ? Math.max(left, width - 10) : left;
  const y = clamp(
    points.reduce((sum, point) => sum + point[1], 0) / points.length - 7 * lines.length + 11,
    40,
    camera.height - LINE_HEIGHT * lines.length,
  );
  const outline = pathOf(outlineOf(measurement).map((point) => camera.toPane(point)));
  return {
    outline,
    points,
    lines,
    at: [x, y],
    anchor: fitsRight ? "start" : "end",
    isTilted: !isInPlane(measurement, camera),
  };
}

/** A linked series may be shorter than the one that is scrolled. */
export function isOutside({ target, forward }: PaneCamera, state: SeriesState): boolean {
  const [low, high] = extentAlong(state.details.value.geometry.corners_mm, forward);
  return Math.abs(dot(target, forward) - (low + high) / 2) > 0.50001 * (high - low);
}

/** Tells whether a point is in the slice that a camera shows. */
export function inSliceOf(camera: PaneCamera, state: SeriesState): (point: Vec) => boolean {
  const slices = slicesAlong(state.details.value.geometry, camera.forward);
  const here = slices.nearest(dot(camera.target, camera.forward));
  return (point) =>
    slices.areOnVoxels && !isOutside(camera, state)
      ? slices.nearest(dot(point, camera.forward)) === here
      : Math.abs(camera.depthOf(point)) < slices.step_mm / 2;
}

/** The measurements that a slice shows, with their places in the series' list. */
export function measurementsIn(camera: PaneCamera, state: SeriesState): [number, Measurement][] {
  const all = state.settings.value.measurements;
  if (all.length === 0) return [];
  const isHere = inSliceOf(camera, state);
  // An alignment tilts a series' planes a little, and its measurements should still show where a slice crosses them.
  function isCrossed(one: Measurement): boolean {
    const depths = outlineOf(one).map((point) => camera.depthOf(point));
    const crosses = Math.min(...depths) * Math.max(...depths) <= 0 || one.points_mm.some(isHere);
    return crosses && Math.abs(dot(one.forward, camera.forward)) > Math.cos(MAX_TILT_RADIANS);
  }
  return [...all.entries()].filter(
    ([, one]) =>
      one.frame === state.frame.value && (isInPlane(one, camera) ? one.points_mm.some(isHere) : isCrossed(one)),
  );
}

const colorsOf = (map: string): string[] => (initialState.value?.color_maps[map] ?? []).map(toHex);

/** The fused volume's colour at that value. It avoids the dark end of the map, where a line could not be seen. */
function isolineColor({ settings, window }: FusedLayer, value: number): string {
  const colors = colorsOf(settings.color_map);
  const share = window ? (value - window.level) / window.width + 0.5 : 1;
  return colors[Math.round(clamp(0.15 + 0.85 * share, 0.15, 1) * (colors.length - 1))];
}

/** `found` answers the pane's `isolinesOf`. */
export function isolineMarks(
  found: FrameReport["isolines"],
  { width, height }: PaneCamera,
  state: SeriesState,
): { path: string; color: string }[] {
  const layers = loadedLayersOf(state).filter(({ isolines }) => isolines.length > 0);
  // For a moment, the frame on the screen may be of other levels.
  if (layers.length !== found.length || layers.some(({ isolines }, i) => isolines.length !== found[i].length))
    return [];
  return layers.flatMap((layer, i) =>
    found[i].map((ends, level) => ({
      path: ends.map((end, k) => ["M", " ", "L", " "][k % 4] + (end * (k % 2 ? height : width)).toFixed(1)).join(""),
      color: isolineColor(layer, layer.isolines[level]),
    })),
  );
}

export interface ColorBar {
  colors: string[];
  low: string;
  /** With the unit. */
  high: string;
  isolines: { text: string; color: string }[];
}

function barOf(colors: string[], { width, level }: Window, unit: string): ColorBar {
  // An end that the eye cannot tell from 0 is given as 0.
  const low = Math.abs(level - width / 2) < 1e-3 * width ? 0 : level - width / 2;
  return { colors, low: formatNumber(low, 3), high: withUnit(level + width / 2, unit, 3), isolines: [] };
}

/** A bar for each fused volume. */
export function overlayBars({ state, name }: Pane): ColorBar[] {
  return loadedLayersOf(state).map((layer) => ({
    ...barOf(colorsOf(layer.settings.color_map), layer.window!, layer.details!.unit),
    isolines: (name === "3d" ? [] : layer.isolines).map((value) => ({
      text: formatNumber(value),
      color: isolineColor(layer, value),
    })),
  }));
}

/** A bar for the volume itself, if people read its values off its colours. */
export function volumeBar({ state, name }: Pane): ColorBar | undefined {
  const { color_map, inverted, mode, window, projection_windows } = state.settings.value;
  const { modality, unit } = state.details.value;
  const shown = name !== "3d" ? window : (projection_windows as Partial<Record<string, Window>>)[mode];
  const isQuantity = color_map !== "gray" || ["PT", "NM", "RTDOSE"].includes(modality);
  if (!shown || !isQuantity || channelsOf(state).settings.value || state.series.value?.is_color) return undefined;
  return barOf(inverted ? colorsOf(color_map).reverse() : colorsOf(color_map), shown, unit);
}
