// What the pointer and the wheel do in a pane.
import { activeChannel, channelSettings, detailsOfChannel, editChannel, windowOfChannel } from "../model/channels";
import { moveCrosshair, orbit, pan, stepSlices, toggleMaximized, zoom } from "../model/navigation";
import { hovered, jumpToPixel } from "../model/probe";
import { cameraOf } from "../model/scenes";
import type { PaneName, PlaneName } from "../model/schema";
import { activePane, edit, details, isReady, settings, tool } from "../model/state";
import { streams } from "../model/frame_stream";
import type { Point } from "../model/vec";
import type { PaneCamera } from "../model/camera";
import { lassoDrag, measuringDrag, moveDraft } from "./drafts";
import { listenToGestures, pointerPosition, type Drag } from "./gestures";
import { handleDrag, type Handle } from "./handles";

const PIXELS_PER_WHEEL_STEP = 40;

/** The camera of the frame on screen, which the user points at. It may lag behind the current camera. */
const shownCamera = (pane: PaneName): PaneCamera => streams[pane].shown.value?.camera ?? cameraOf(pane);

/** Dragging right widens the window, and dragging down raises the level. A narrow window changes more slowly. */
function dragWindow([dx, dy]: Point): void {
  const channel = channelSettings.value ? activeChannel.value : null;
  const { width, level } = (channel !== null && windowOfChannel(channel)) || settings.value.window;
  const { low, high } = ((channel !== null && detailsOfChannel(channel)) || details.value).histogram;
  const perPixel = Math.max(width, (high - low) / 50) / 400;
  const window = { width: Math.max((high - low) * 1e-4, width + 1.5 * dx * perPixel), level: level + dy * perPixel };
  if (channel === null) edit({ window }, "window");
  else editChannel(channel, { window }, "window");
}

function sliceDrag(plane: PlaneName, at: Point, event: PointerEvent): Drag {
  const chosen = tool.value;
  if (chosen === "crosshair" || event.ctrlKey || event.altKey)
    return { move: (to) => moveCrosshair(shownCamera(plane).toPatient(to)) };
  if (chosen === "window" || chosen === "lasso") return { move: (_, by) => dragWindow(by) };
  return measuringDrag(chosen, plane, shownCamera(plane), at);
}

function beginDrag(pane: PaneName, at: Point, event: PointerEvent): Drag {
  hovered.value = null;
  if (!isReady.value) return { move: () => undefined };
  if (event.button === 2) return { move: (_, [, dy]) => zoom(pane, Math.exp(-dy / 150), at) };
  if (event.button === 1 || event.shiftKey) return { move: (_, by) => pan(pane, by) };
  const handle = (event.target as Element).closest("[data-handle]")?.getAttribute("data-handle");
  if (handle) return handleDrag(JSON.parse(handle) as Handle, pane, shownCamera(pane), at);
  if (pane !== "3d") return sliceDrag(pane, at, event);
  if (tool.value === "lasso") return lassoDrag(shownCamera(pane), at);
  const { width, height } = cameraOf(pane);
  const radiansPerPixel = Math.PI / Math.min(width, height);
  return { move: (_, [dx, dy]) => orbit(dx * radiansPerPixel, dy * radiansPerPixel) };
}

function listenToWheel(pane: PaneName, element: HTMLElement): void {
  let accumulated = 0;
  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels =
        event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * PIXELS_PER_WHEEL_STEP;
      if (pane === "3d" || event.ctrlKey) return zoom(pane, Math.exp(-pixels / 600), pointerPosition(element, event));
      // A notch of a wheel is one slice, whatever its pixels; a touchpad's small moves add up.
      accumulated = Math.sign(pixels) === Math.sign(accumulated) ? accumulated + pixels : pixels;
      if (Math.abs(accumulated) < PIXELS_PER_WHEEL_STEP) return;
      stepSlices(pane, Math.sign(accumulated) * Math.max(1, Math.round(Math.abs(accumulated) / 120)));
      accumulated = 0;
    },
    { passive: false },
  );
}

export function attachPointer(pane: PaneName, element: HTMLElement): void {
  listenToWheel(pane, element);
  for (const type of ["pointerenter", "pointerdown", "focusin"])
    element.addEventListener(type, () => (activePane.value = pane));
  listenToGestures(element, {
    begin: (at, event) => beginDrag(pane, at, event),
    click: (at) => (pane === "3d" ? void jumpToPixel(at) : moveCrosshair(shownCamera(pane).toPatient(at))),
    doubleClick: () => toggleMaximized(pane),
    pinch: (about, factor, by) => {
      pan(pane, by);
      zoom(pane, factor, about);
    },
    hover: (at) => {
      hovered.value = at && { pane, at };
      if (at && pane !== "3d") moveDraft(pane, shownCamera(pane).toPatient(at));
    },
  });
}
