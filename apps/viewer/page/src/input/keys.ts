// Keyboard shortcuts, with their descriptions for the help dialog.
import { signal } from "@preact/signals";
import { WINDOW_PRESETS, mayBeCt, presetsFor } from "../model/defaults";
import { removeMeasurement, selected } from "../model/measurements";
import * as move from "../model/navigation";
import { failure, note } from "../model/notices";
import { chooseFiles } from "../model/open_files";
import { slicesAlong } from "../model/planes";
import { togglePlaying } from "../model/playback";
import { applyPreset } from "../model/presets";
import type { PaneName } from "../model/schema";
import { endGesture } from "../model/series_state";
import { saveSession } from "../model/session";
import { activeSlot, cameraOf } from "../model/slots";
import { details, edit, navigation, redo, settings, undo } from "../model/state";
import { along, scale, type Point } from "../model/vec";
import { hidesPatient, showsCrosshair, tool, updateWorkspace } from "../model/workspace";
import { draft, discardDrafts, lassoPoints, moveDraft, placePoint } from "./drafts";
import { TOOLS, chooseTool, isMeasuring, takesPoints, usePoint } from "./tools";

export const dialog = signal<"help" | "figure" | "movie" | "attributes" | null>(null);

/** The pane that a key is meant for. Its series becomes the current one. */
function enterPane(): PaneName {
  activeSlot.value.activate();
  return activeSlot.value.name.value;
}

interface Binding {
  keys: string[];
  /** The keys as the help dialog shows them. */
  keyLabel: string;
  description: string;
  /** Called with the pressed key's index in `keys`. */
  run: (index: number) => void;
}

function bind(keys: string[], keyLabel: string, description: string, run: Binding["run"]): Binding {
  return { keys, keyLabel, description, run };
}

const arrows = (modifier = ""): string[] => ["Left", "Right", "Up", "Down"].map((way) => `${modifier}Arrow${way}`);
const DIRECTIONS: Point[] = [
  [-1, 0],
  [1, 0],
  [0, -1],
  [0, 1],
];
const TURN_RADIANS = Math.PI / 36;

function pickPreset(digit: number): void {
  if (enterPane() === "3d") {
    const name = digit === 0 ? details.value.preset : presetsFor(details.value).at(digit - 1);
    if (name) applyPreset(name);
  } else if (digit === 0) {
    edit({ window: undefined });
  } else if (mayBeCt(details.value) && digit <= WINDOW_PRESETS.length) {
    edit({ window: WINDOW_PRESETS[digit - 1][1] });
  }
}

function step([x, y]: Point, times = 1): void {
  const pane = enterPane();
  if (pane === "3d") move.orbit(x * times * TURN_RADIANS, y * times * TURN_RADIANS);
  else move.stepSlices(pane, (x + y) * times);
}

function nudgeCrosshair([x, y]: Point): void {
  const pane = enterPane();
  if (pane === "3d") return;
  const { right, up } = cameraOf(pane);
  const direction = along(scale(right, x), up, -y);
  const { step_mm } = slicesAlong(details.value.geometry, direction);
  move.moveCrosshair(along(navigation.value.crosshair_mm, direction, step_mm));
  moveDraft(pane, navigation.value.crosshair_mm);
}

function placeAtCrosshair(): void {
  const [pane, kind] = [enterPane(), tool.value];
  if (takesPoints(kind)) usePoint(navigation.value.crosshair_mm);
  else if (pane !== "3d" && isMeasuring(kind)) placePoint(kind, pane, cameraOf(pane), navigation.value.crosshair_mm);
}

function turnCrosshair(radians: number): void {
  const pane = enterPane();
  if (pane !== "3d") move.rotateCrosshair(pane, radians);
}

function invert(): void {
  enterPane();
  edit({ inverted: !settings.value.inverted });
}

function escape(): void {
  if (failure.value ?? note.value) failure.value = note.value = null;
  else if (draft.value || lassoPoints.value.length > 0) discardDrafts();
  else if (tool.value !== "window") tool.value = "window";
  else updateWorkspace({ maximized: null });
}

export const BINDINGS: Binding[] = [
  bind([..."0123456789"], "1 to 9, 0", "Window preset over a slice, 3D preset over 3D; the default", pickPreset),
  bind(
    TOOLS.map(({ key }) => key),
    "W C L A E K",
    "Window, crosshair, length, angle, ellipse, lasso",
    (i) => chooseTool(TOOLS[i].name),
  ),
  bind(arrows(), "Arrows", "Step slices, or rotate in 3D", (i) => step(DIRECTIONS[i])),
  bind(["PageUp", "PageDown"], "Page Up, Down", "Ten steps", (i) => step(DIRECTIONS[2 + i], 10)),
  bind(arrows("Shift+"), "Shift+arrows", "Pan", (i) =>
    move.pan(enterPane(), DIRECTIONS[i].map((d) => 20 * d) as Point),
  ),
  bind(arrows("Ctrl+"), "Ctrl+arrows", "Move the crosshair", (i) => nudgeCrosshair(DIRECTIONS[i])),
  bind(["[", "]"], "[ ]", "Turn the crosshair by 5°", (i) => turnCrosshair((2 * i - 1) * TURN_RADIANS)),
  bind(["-", "+", "="], "+ −", "Zoom", (i) => move.zoom(enterPane(), i === 0 ? 0.8 : 1.25)),
  bind(["m"], "M", "Maximise the pane, or show all", () => move.toggleMaximized(enterPane())),
  bind(["r"], "R", "Reset the planes and the camera", move.resetViews),
  bind(["i"], "I", "Invert", invert),
  bind(["x"], "X", "Show or hide the crosshair", () => updateWorkspace({ show_crosshair: !showsCrosshair.value })),
  bind(["h"], "H", "Hide or show patient details", () => updateWorkspace({ hide_patient: !hidesPatient.value })),
  bind([" "], "Space", "Play or pause a time series", togglePlaying),
  bind([",", "."], ", .", "The frame before or after", (i) => move.stepFrames(2 * i - 1)),
  bind(["Enter"], "Enter", "Give the tool the crosshair's point", placeAtCrosshair),
  bind(["Delete", "Backspace"], "Delete", "Remove the selected measurement", () => removeMeasurement(selected.value)),
  bind(["Ctrl+z", "Ctrl+Shift+z", "Ctrl+y"], "Ctrl+Z, Ctrl+Y", "Undo, redo", (i) => (i === 0 ? undo() : redo())),
  bind(["Ctrl+o", "Ctrl+s"], "Ctrl+O, Ctrl+S", "Open files, save the session", (i) =>
    i === 0 ? chooseFiles("files") : saveSession(),
  ),
  bind(["Escape"], "Esc", "Leave the drawing, the tool or the maximised pane", escape),
  bind(["?"], "?", "This list", () => (dialog.value = "help")),
];

function nameOf({ key, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): string {
  // On many keyboards a bracket takes AltGr, which some systems report as Ctrl and Alt.
  const control = (ctrlKey || metaKey) && !altKey;
  const isCharacter = key.length === 1;
  const shift = shiftKey && (control || !isCharacter);
  return `${control ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${isCharacter ? key.toLowerCase() : key}`;
}

const TEXT_FIELDS = "input:is([type=text], [type=number], [type=search])";

/** Whether the focused control uses this key itself, so that the shortcut must be skipped. */
function controlNeedsKey(control: Element, key: string): boolean {
  if (/Arrow|Page/.test(key)) return control.matches("input");
  return (key === " " || key === "Enter") && control.matches("input, button, summary, [role=button]");
}

function onKey(event: KeyboardEvent): void {
  const target = event.target as Element;
  // Enter and Esc end the typing, and hand the keys back to the panes.
  if (!dialog.value && target.matches(`${TEXT_FIELDS}, select`) && (event.key === "Enter" || event.key === "Escape")) {
    if (!event.isComposing) (target as HTMLElement).blur();
    return endGesture();
  }
  const isTyping = target.matches(TEXT_FIELDS) || (target.matches("select") && !event.ctrlKey && !event.metaKey);
  if (event.defaultPrevented || dialog.value || isTyping || (event.altKey && /^(\w|Arrow.*)$/.test(event.key))) return;
  const name = nameOf(event);
  const binding = BINDINGS.find(({ keys }) => keys.includes(name));
  if (!binding || controlNeedsKey(target, name)) return;
  event.preventDefault();
  binding.run(binding.keys.indexOf(name));
}

export function attachKeys(): void {
  let usesPointer = false;
  addEventListener("keydown", onKey);
  for (const type of ["pointerdown", "keydown"])
    addEventListener(type, () => (usesPointer = type === "pointerdown"), true);
  for (const type of ["pointerup", "pointercancel", "change"]) addEventListener(type, endGesture);
  addEventListener("keyup", ({ target }) => (target as Element).matches(TEXT_FIELDS) || endGesture());
  // After a control is used with the pointer, blur it, so that keys go to the panes again.
  for (const [type, controls] of [
    ["click", "button, [type=checkbox]"],
    ["change", "select, [type=range]"],
  ]) {
    addEventListener(type, ({ target }) => {
      const control = (target as Element).closest<HTMLElement>(controls);
      if (usesPointer && !control?.closest(".menu, dialog")) control?.blur();
    });
  }
}
