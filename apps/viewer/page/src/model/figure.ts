// Makes a figure of one pane or of the whole layout. The server draws each picture, and the page what lies over it.
import { jobRequest } from "../server/connection";
import type { Annotations } from "../server/protocol";
import type { PaneCamera } from "./camera";
import { splineOf } from "./curve";
import {
  LINE_HEIGHT,
  isolineMarks,
  markOf,
  measurementsIn,
  overlayBars,
  pathOf,
  volumeBar,
  type ColorBar,
} from "./marks";
import { download, runJob } from "./notices";
import { contentOf, isolinesOf, sceneOf } from "./scenes";
import { cameraAt, gridOf, type Slot } from "./slots";
import type { Point } from "./vec";

export interface FigureOptions extends Annotations {
  transparent: boolean;
  measurements: boolean;
}

const MEASUREMENT_COLOR = "#6fd6e8";
const CURVE_COLOR = "#ffb04a";
const [BAR_WIDTH, BAR_HEIGHT, MARGIN] = [110, 7, 10];

type Canvas = CanvasRenderingContext2D;
/** Draws in units that are like the CSS pixels of a pane. */
type Drawing = (canvas: Canvas) => void;

function line(path: string, color: string, isDashed = false): Drawing {
  return (canvas) => {
    Object.assign(canvas, { strokeStyle: color, lineWidth: 1.5, lineCap: "round", lineJoin: "round" });
    canvas.setLineDash(isDashed ? [5, 4] : []);
    canvas.stroke(new Path2D(path));
  };
}

function words(text: string, [x, y]: Point, color: string, align: CanvasTextAlign): Drawing {
  return (canvas) => {
    Object.assign(canvas, { font: "12px system-ui, sans-serif", textAlign: align, fillStyle: color });
    Object.assign(canvas, { strokeStyle: "#000", lineWidth: 3, lineJoin: "round" });
    canvas.setLineDash([]);
    canvas.strokeText(text, x, y);
    canvas.fillText(text, x, y);
  };
}

function colorBars(bars: ColorBar[]): Drawing {
  return (canvas) => {
    let y = MARGIN;
    for (const { colors, low, high, isolines } of bars) {
      const gradient = canvas.createLinearGradient(MARGIN, 0, MARGIN + BAR_WIDTH, 0);
      colors.forEach((color, i) => gradient.addColorStop(i / (colors.length - 1), color));
      Object.assign(canvas, { fillStyle: gradient, strokeStyle: "#8794a4", lineWidth: 1 });
      canvas.fillRect(MARGIN, y, BAR_WIDTH, BAR_HEIGHT);
      canvas.strokeRect(MARGIN, y, BAR_WIDTH, BAR_HEIGHT);
      y += BAR_HEIGHT + LINE_HEIGHT - 1;
      words(low, [MARGIN, y], "#fff", "start")(canvas);
      words(high, [MARGIN + BAR_WIDTH, y], "#fff", "end")(canvas);
      if (isolines.length > 0) y += LINE_HEIGHT;
      let x = MARGIN;
      for (const { text, color } of isolines) {
        words(text, [x, y], color, "start")(canvas);
        x += canvas.measureText(text).width + 6;
      }
      y += MARGIN;
    }
  };
}

function measurementDrawings(slot: Slot, camera: PaneCamera): Drawing[] {
  const { state, name } = slot.pane.value;
  const marks = name === "3d" ? [] : measurementsIn(camera, state).map(([, one]) => markOf(one, camera, state));
  const path = state.curve.value ? undefined : splineOf(state).value?.path_mm.filter((point) => camera.isAhead(point));
  return [
    ...(path?.length ? [line(pathOf(path.map((point) => camera.toPane(point))), CURVE_COLOR)] : []),
    ...marks.flatMap(({ outline, lines, at: [x, y], anchor, isTilted }) => [
      line(outline, MEASUREMENT_COLOR, isTilted),
      ...lines.map((text, i) => words(text, [x, y + LINE_HEIGHT * i], MEASUREMENT_COLOR, anchor)),
    ]),
  ];
}

interface Panel {
  png: Blob;
  drawings: Drawing[];
  /** The figure's pixels for each unit of the drawings. */
  zoom: number;
}

/** Reads the workspace at once, so that the user can go on working while the figure is drawn. */
function preparePanel(
  slot: Slot,
  size: Point,
  { transparent, measurements, ...annotations }: FigureOptions,
): (signal: AbortSignal, onProgress: (fraction: number) => void) => Promise<Panel> {
  const pane = slot.pane.value;
  // This makes the words as large as those that the server writes.
  const zoom = Math.max(1, Math.min(...size) / 500);
  const camera = cameraAt(pane, [size[0] / zoom, size[1] / zoom]);
  // Large figures need no antialiasing, because their pixels are too small to see.
  const supersampling = pane.name === "3d" && size[0] * size[1] <= 2e6 ? 2 : 1;
  const scene = { ...sceneOf(pane, size), supersampling, ...(transparent && { background: "transparent" }) };
  const [content, isolines, bars] = [contentOf(pane), isolinesOf(pane), annotations.color_bar ? overlayBars(pane) : []];
  const drawings = [
    ...(measurements ? measurementDrawings(slot, camera) : []),
    ...(bars.length > 0 ? [colorBars(bars)] : []),
  ];
  // Under overlays, a grey scan has no colour bar on the screen either.
  const color_bar = annotations.color_bar && (bars.length === 0 || volumeBar(pane) !== undefined);
  return async (signal, onProgress) => {
    if (isolines.length > 0) {
      const shrink = Math.min(1, 1024 / Math.max(...size));
      const small = size.map((side) => Math.max(1, Math.round(side * shrink))) as Point;
      const fields = { content, scene: { ...scene, size: small }, isolines, lossless: false, may_reduce: false };
      const { result } = await jobRequest("frame", fields, { signal });
      drawings.unshift(
        ...isolineMarks(result.isolines, camera, pane.state).map(({ path, color }) => line(path, color)),
      );
    }
    const { bytes } = await jobRequest("figure", { content, scene, ...annotations, color_bar }, { signal, onProgress });
    return { png: new Blob([bytes], { type: "image/png" }), drawings, zoom };
  };
}

async function composed(panels: Panel[], corners: Point[], [width, height]: Point, ground?: string): Promise<Blob> {
  const element = Object.assign(document.createElement("canvas"), { width, height });
  const canvas = element.getContext("2d")!;
  if (ground) Object.assign(canvas, { fillStyle: ground }).fillRect(0, 0, width, height);
  for (const [i, { png, drawings, zoom }] of panels.entries()) {
    const picture = await createImageBitmap(png);
    canvas.save();
    canvas.translate(...corners[i]);
    canvas.drawImage(picture, 0, 0);
    canvas.clip(new Path2D(`M0 0H${picture.width}V${picture.height}H0Z`));
    canvas.scale(zoom, zoom);
    for (const draw of drawings) draw(canvas);
    canvas.restore();
    picture.close();
  }
  const blob = await new Promise<Blob | null>((resolve) => element.toBlob(resolve));
  if (!blob) throw new Error("the browser cannot hold a picture of this size; choose a smaller one");
  return blob;
}

export function exportFigure(slots: Slot[], size: Point, options: FigureOptions): Promise<void> {
  const [columns, rows] = gridOf(slots.length);
  const gap = Math.ceil(size[0] / 500);
  const edge = (place: number, count: number, side: number): number => Math.round((place * (side + gap)) / count);
  const cornerOf = (column: number, row: number): Point => [edge(column, columns, size[0]), edge(row, rows, size[1])];
  const places = slots.map((_, i): Point => [i % columns, Math.floor(i / columns)]);
  const corners = places.map((place) => cornerOf(...place));
  const jobs = places.map(([column, row], i) => {
    const own = cornerOf(column + 1, row + 1).map((end, axis) => Math.max(1, end - gap - corners[i][axis]));
    return preparePanel(slots[i], own as Point, options);
  });
  const name = `figure-${slots.length > 1 ? "layout" : slots[0].name.value}.png`;
  return runJob("Drawing the figure", "The figure was not made.", async (signal, report) => {
    const panels: Panel[] = [];
    for (const [i, job] of jobs.entries()) panels.push(await job(signal, (done) => report((i + done) / jobs.length)));
    const isWhole = panels.length === 1 && panels[0].drawings.length === 0;
    const ground = options.transparent ? undefined : "#fff";
    const png = isWhole ? panels[0].png : await composed(panels, corners, size, ground);
    signal.throwIfAborted();
    download(name, png, "image/png");
  });
}
