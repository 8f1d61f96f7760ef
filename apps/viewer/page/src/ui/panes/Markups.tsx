// The SVG drawn over a pane's image: isolines, the crosshair, the crop box, measurements, the curve and the lasso.
import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { draft, lassoPoints } from "../../input/drafts";
import type { Handle } from "../../input/handles";
import type { PaneCamera } from "../../model/camera";
import { splineOf } from "../../model/curve";
import { streamOf } from "../../model/frame_stream";
import { LINE_HEIGHT, inSliceOf, isolineMarks, markOf, measurementsIn, pathOf } from "../../model/marks";
import { selected } from "../../model/measurements";
import { hovered } from "../../model/probe";
import { brushRadius } from "../../model/region";
import { PLANES, type Measurement, type Navigation } from "../../model/schema";
import { perSeries } from "../../model/series_state";
import { activeSlot, type Slot } from "../../model/slots";
import { along, cross, type Point } from "../../model/vec";
import { showsCrosshair, tool } from "../../model/workspace";
import { throttled } from "../throttle";
import { CropBox } from "./CropBox";
import { DragHandle } from "./DragHandle";

interface MarkupProps {
  slot: Slot;
  camera: PaneCamera;
}

const throttledNavigationOf = perSeries((state) => throttled(state.navigation));
const navigationIn = (slot: Slot): Navigation =>
  (activeSlot.value === slot ? slot.state.value.navigation : throttledNavigationOf(slot.state.value)).value;

function Crosshair({ slot, camera }: MarkupProps): JSX.Element {
  const now = navigationIn(slot);
  const thickness_mm = useComputed(() => slot.state.value.settings.value.slab.thickness_mm).value;
  const far = 100 * (camera.width + camera.height);
  const side = Math.min(camera.width, camera.height);
  const hasHandles = tool.value === "window" || tool.value === "crosshair";
  return (
    <>
      {PLANES.filter((other) => other !== slot.name.value).map((other) => {
        const normal = now[other].forward;
        const at = (pixels: number, aside_mm = 0): Point =>
          camera.toPane(
            along(along(now.crosshair_mm, cross(camera.forward, normal), pixels * camera.mmPerPixel), normal, aside_mm),
          );
        const faces = [-0.5, 0.5].map((fraction) =>
          pathOf([at(-far, fraction * thickness_mm), at(far, fraction * thickness_mm)]),
        );
        return (
          <g key={other} class="crosshair" data-plane={other}>
            <path d={pathOf([at(14), at(far)]) + pathOf([at(-14), at(-far)])} />
            {thickness_mm > 0 && <path class="slab" d={faces.join("")} />}
            {hasHandles &&
              [-1, 1].map((way) => <DragHandle key={way} at={at(way * 0.36 * side)} handle={{ kind: "turn" }} />)}
            {hasHandles &&
              [-1, 1].map((way) => (
                <DragHandle key={2 * way} at={at(way * 0.24 * side)} handle={{ kind: "slide", plane: other }} square />
              ))}
          </g>
        );
      })}
    </>
  );
}

function CrosshairPoint({ slot, camera }: MarkupProps): JSX.Element | null {
  const { crosshair_mm } = navigationIn(slot);
  if (!camera.isAhead(crosshair_mm)) return null;
  return (
    <path
      class="point"
      transform={`translate(${camera.toPane(crosshair_mm).join(" ")})`}
      d="M-9 0h6M3 0h6M0-9v6M0 3v6"
    />
  );
}

interface MeasurementMarkProps extends MarkupProps {
  measurement: Measurement;
  /** A draft has no index, and cannot be grabbed. */
  index?: number;
}

function MeasurementMark({ slot, measurement, camera, index }: MeasurementMarkProps): JSX.Element {
  const { outline, points, lines, at, anchor, isTilted } = markOf(measurement, camera, slot.state.value);
  const canGrab = index !== undefined && draft.value === null && !isTilted;
  return (
    <g class={measurement === selected.value ? "measurement selected" : "measurement"}>
      <path d={outline} stroke-dasharray={isTilted ? "5 4" : undefined} />
      {canGrab && (
        <path class="reach" d={outline} data-handle={JSON.stringify({ kind: "measurement", index } satisfies Handle)} />
      )}
      {canGrab &&
        points.map((place, point) => (
          <DragHandle key={point} at={place} handle={{ kind: "measurement", index, point }} />
        ))}
      {lines.map((line, i) => (
        <text key={i} x={at[0]} y={at[1] + LINE_HEIGHT * i} text-anchor={anchor}>
          {line}
        </text>
      ))}
    </g>
  );
}

function Measurements({ slot, camera }: MarkupProps): JSX.Element {
  return (
    <>
      {measurementsIn(camera, slot.state.value).map(([index, measurement]) => (
        <MeasurementMark key={index} {...{ slot, camera, measurement, index }} />
      ))}
      {slot.isCurrent.value && draft.value?.plane === slot.name.value && (
        <MeasurementMark slot={slot} measurement={{ ...draft.value, name: "" }} camera={camera} />
      )}
    </>
  );
}

/** The whole curve is drawn as seen from the front of the pane. Only the points in a slice can be dragged there. */
function CurveMark({ slot, camera }: MarkupProps): JSX.Element | null {
  const curve = useComputed(() => slot.state.value.settings.value.curve).value;
  if (!curve) return null;
  const path = splineOf(slot.state.value).value?.path_mm.filter((point) => camera.isAhead(point)) ?? [];
  const isHere = slot.name.value === "3d" ? (): boolean => false : inSliceOf(camera, slot.state.value);
  return (
    <g class="curve">
      {path.length > 1 && <path d={pathOf(path.map((point) => camera.toPane(point)))} />}
      {curve.points_mm.map((point, index) => {
        const at = camera.toPane(point);
        if (isHere(point)) return <DragHandle key={index} at={at} handle={{ kind: "curve", index }} />;
        return camera.isAhead(point) && <circle key={index} cx={at[0]} cy={at[1]} r={2} />;
      })}
    </g>
  );
}

function Isolines({ slot, camera }: MarkupProps): JSX.Element {
  const found = streamOf(slot).shown.value?.report.isolines ?? [];
  return (
    <g class="isolines">
      {isolineMarks(found, camera, slot.state.value).map(({ path, color }, i) => (
        <path key={i} d={path} stroke={color} />
      ))}
    </g>
  );
}

function BrushOutline({ slot, camera }: MarkupProps): JSX.Element | null {
  if ((tool.value !== "paint" && tool.value !== "erase") || hovered.value?.slot !== slot) return null;
  const [x, y] = hovered.value.at;
  return <circle class="brush" cx={x} cy={y} r={brushRadius.value / camera.mmPerPixel} />;
}

function LassoOutline({ slot }: { slot: Slot }): JSX.Element | null {
  const isDrawn = lassoPoints.value.length > 1 && activeSlot.value === slot;
  return isDrawn ? <path class="loop" d={`${pathOf(lassoPoints.value)}Z`} /> : null;
}

export function Markups({ slot }: { slot: Slot }): JSX.Element | null {
  const camera = useComputed(() => streamOf(slot).shown.value?.camera).value;
  if (!camera) return null;
  const [props, isSlice] = [{ slot, camera }, slot.name.value !== "3d"];
  return (
    <svg class="marks" viewBox={`0 0 ${camera.width} ${camera.height}`}>
      {isSlice && <Isolines {...props} />}
      {showsCrosshair.value && (isSlice ? <Crosshair {...props} /> : <CrosshairPoint {...props} />)}
      <CropBox {...props} />
      <CurveMark {...props} />
      {isSlice ? <Measurements {...props} /> : <LassoOutline slot={slot} />}
      {isSlice && <BrushOutline {...props} />}
    </svg>
  );
}
