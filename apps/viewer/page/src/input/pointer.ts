// What the pointer and the wheel do in a pane.
import type { PaneCamera } from "../model/camera";
import { channelsOf } from "../model/channels";
import { streamOf } from "../model/frame_stream";
import { jumpTo, moveCrosshair, orbit, pan, stepSlices, toggleMaximized, zoom } from "../model/navigation";
import { hover, needsRay, pointSeenAt } from "../model/probe";
import { beginStroke, regionObstacle } from "../model/region";
import type { PlaneName } from "../model/schema";
import { cameraAt, pointedSlot, type Slot } from "../model/slots";
import { details, edit, isReady, settings } from "../model/state";
import type { Point } from "../model/vec";
import { tool } from "../model/workspace";
import { lassoDrag, measuringDrag, moveDraft } from "./drafts";
import { listenToGestures, pointerPosition, type Drag } from "./gestures";
import { handleDrag, measurementPointOf, type Handle } from "./handles";
import { isMeasuring, takesPoints, usePoint } from "./tools";

const PIXELS_PER_WHEEL_STEP = 40;
// Firefox reports a notch as six lines, and Chromium as 120 pixels.
const PIXELS_PER_LINE = 20;

/** The camera of the frame on screen, which the user points at. It may lag behind the current camera. */
const shownCamera = (slot: Slot): PaneCamera =>
  streamOf(slot).shown.value?.camera ?? cameraAt(slot.pane.value, slot.size.value);

/** Dragging right widens the window, and dragging down raises the level. A narrow window changes more slowly. */
function dragWindow([dx, dy]: Point): void {
  const channels = channelsOf();
  const channel = channels.settings.value ? channels.active.value : null;
  const { width, level } = (channel !== null && channels.windowOf(channel)) || settings.value.window;
  const { low, high } = ((channel !== null && channels.detailsOf(channel)) || details.value).histogram;
  const perPixel = Math.max(width, (high - low) / 50) / 400;
  const window = { width: Math.max((high - low) * 1e-4, width + 1.5 * dx * perPixel), level: level + dy * perPixel };
  if (channel === null) edit({ window }, "window");
  else channels.edit(channel, { window }, "window");
}

function brushDrag(camera: PaneCamera, at: Point, erases: boolean): Drag {
  const continueStroke = beginStroke(camera.toPatient(at), camera.forward, erases);
  return { move: (to) => continueStroke(camera.toPatient(to)), end: () => undefined, repeats: true };
}

function sliceDrag(slot: Slot, plane: PlaneName, at: Point, event: PointerEvent): Drag {
  const [chosen, camera] = [tool.value, shownCamera(slot)];
  if (chosen === "crosshair" || event.ctrlKey || event.altKey)
    return { move: (to) => moveCrosshair(shownCamera(slot).toPatient(to)) };
  if (isMeasuring(chosen)) return measuringDrag(chosen, plane, camera, camera.toPatient(at));
  if ((chosen === "paint" || chosen === "erase") && !regionObstacle.value)
    return brushDrag(camera, at, chosen === "erase");
  return { move: (_, by) => dragWindow(by) };
}

function orbitDrag(slot: Slot): Drag {
  const radiansPerPixel = Math.PI / Math.min(...slot.size.value);
  return { move: (_, [dx, dy]) => orbit(dx * radiansPerPixel, dy * radiansPerPixel) };
}

/** Gives a click to the tool. In 3D and in a slab, its point is the one that the pixel shows. */
async function clickWithTool(slot: Slot, at: Point): Promise<void> {
  const point = needsRay(slot) ? await pointSeenAt(slot, at) : shownCamera(slot).toPatient(at);
  if (point) usePoint(point);
}

function beginDrag(slot: Slot, at: Point, event: PointerEvent): Drag {
  const [name, chosen, camera] = [slot.name.value, tool.value, shownCamera(slot)];
  hover(slot, null);
  if (!isReady.value) return { move: () => undefined };
  if (event.button === 2) return { move: (_, [, dy]) => zoom(name, Math.exp(-dy / 150), at) };
  if (event.button === 1 || event.shiftKey) return { move: (_, by) => pan(name, by) };
  const json = (event.target as Element).closest("[data-handle]")?.getAttribute("data-handle");
  const handle = json ? (JSON.parse(json) as Handle) : undefined;
  // With a measuring tool, a new measurement can begin on the end of another. Ctrl moves the old one instead.
  if (handle?.kind === "measurement" && name !== "3d" && isMeasuring(chosen) && !event.ctrlKey && !event.altKey)
    return measuringDrag(chosen, name, camera, measurementPointOf(handle) ?? camera.toPatient(at));
  if (handle) return handleDrag(handle, name, camera, at);
  if (name === "3d" && chosen === "lasso") return lassoDrag(camera, at);
  const drag = name === "3d" ? orbitDrag(slot) : sliceDrag(slot, name, at, event);
  if (!takesPoints(chosen)) return drag;
  return { ...drag, end: (to, hasMoved) => hasMoved || void clickWithTool(slot, to), repeats: true };
}

async function click(slot: Slot, at: Point): Promise<void> {
  if (slot.name.value !== "3d") return moveCrosshair(shownCamera(slot).toPatient(at));
  const point = await pointSeenAt(slot, at);
  if (point) jumpTo(point);
}

function listenToWheel(slot: Slot, element: HTMLElement): void {
  let accumulated = 0;
  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      slot.activate();
      const name = slot.name.value;
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * PIXELS_PER_LINE;
      if (name === "3d" || event.ctrlKey) return zoom(name, Math.exp(-pixels / 600), pointerPosition(element, event));
      // A notch of a wheel is one slice, whatever its pixels; a touchpad's small moves add up.
      accumulated = Math.sign(pixels) === Math.sign(accumulated) ? accumulated + pixels : pixels;
      if (Math.abs(accumulated) < PIXELS_PER_WHEEL_STEP) return;
      stepSlices(name, Math.sign(accumulated) * Math.max(1, Math.round(Math.abs(accumulated) / 120)));
      accumulated = 0;
    },
    { passive: false },
  );
}

let lastMouseEvent: PointerEvent | undefined;
for (const type of ["pointermove", "pointerup"] as const)
  addEventListener(type, (event) => (lastMouseEvent = event.pointerType === "touch" ? undefined : event), true);
document.documentElement.addEventListener("pointerleave", () => (lastMouseEvent = undefined));

/** A browser sends no event for a pointer that stands still while a drag ends or a pane changes its size. */
export function refreshHover(slot: Slot, element: HTMLElement): void {
  const event = lastMouseEvent;
  const isOver = event?.buttons === 0 && element.contains(document.elementFromPoint(event.clientX, event.clientY));
  hover(slot, isOver ? pointerPosition(element, event) : null);
}

export function attachPointer(slot: Slot, element: HTMLElement): void {
  listenToWheel(slot, element);
  for (const type of ["pointerenter", "focusin"]) element.addEventListener(type, () => (pointedSlot.value = slot));
  element.addEventListener("pointerdown", () => slot.activate());
  listenToGestures(element, {
    begin: (at, event) => beginDrag(slot, at, event),
    // It comes after a delay, in which another series may have become the current one.
    click: (at) => slot.isCurrent.value && void click(slot, at),
    doubleClick: () => toggleMaximized(slot.name.value),
    pinch: (about, factor, by) => {
      pan(slot.name.value, by);
      zoom(slot.name.value, factor, about);
    },
    hover: (at) => {
      const name = slot.name.value;
      hover(slot, at);
      if (at && name !== "3d" && slot.isCurrent.value) moveDraft(name, shownCamera(slot).toPatient(at));
    },
  });
  element.addEventListener("pointerup", () => refreshHover(slot, element));
}
