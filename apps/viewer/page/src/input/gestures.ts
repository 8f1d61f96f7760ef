// Turns the events of a mouse, a pen or fingers into drags, clicks and pinches.
import type { Point } from "../model/vec";

export interface Drag {
  move: (to: Point, by: Point) => void;
  /** Not called if a second finger takes over. */
  end?: (at: Point, hasMoved: boolean) => void;
  cancel?: () => void;
  /** Two quick clicks are two uses of the tool, and no double click. */
  repeats?: boolean;
}

export interface Gestures {
  begin: (at: Point, event: PointerEvent) => Drag;
  /** For a press that did not move, if its drag has no `end`. */
  click: (at: Point) => void;
  doubleClick: () => void;
  pinch: (about: Point, factor: number, by: Point) => void;
  hover: (at: Point | null) => void;
}

const SLOP_PIXELS = { mouse: 3, other: 8 };
const DOUBLE_CLICK_MS = 300;
const DOUBLE_CLICK_PIXELS = { mouse: 5, other: 30 };

export const distance = (a: Point, b: Point): number => Math.hypot(a[0] - b[0], a[1] - b[1]);
const difference = (a: Point, b: Point): Point => [a[0] - b[0], a[1] - b[1]];
const between = (a: Point, b: Point): Point => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

const deviceOf = ({ pointerType }: PointerEvent): "mouse" | "other" => (pointerType === "mouse" ? "mouse" : "other");

export function pointerPosition(element: Element, { clientX, clientY }: MouseEvent): Point {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** Reports the gestures on an element. Ignores presses on the buttons and inputs inside it. */
export function listenToGestures(element: HTMLElement, gestures: Gestures): void {
  const pointers = new Map<number, Point>();
  let press: { drag: Drag; last: Point; hasMoved: boolean; isPrimary: boolean } | undefined;
  let lastClick: { at: Point; timer: number } | undefined;

  // A click is delayed, so that the first half of a double click does nothing. A drag with an `end` gets it at once.
  function click(at: Point, drag: Drag, device: "mouse" | "other"): void {
    const reach = drag.end ? SLOP_PIXELS.mouse : DOUBLE_CLICK_PIXELS[device];
    const isSecond = lastClick !== undefined && !drag.repeats && distance(at, lastClick.at) < reach;
    clearTimeout(lastClick?.timer);
    lastClick = undefined;
    if (isSecond) {
      drag.cancel?.();
      return gestures.doubleClick();
    }
    drag.end?.(at, false);
    const timer = window.setTimeout(() => {
      lastClick = undefined;
      if (!drag.end) gestures.click(at);
    }, DOUBLE_CLICK_MS);
    lastClick = { at, timer };
  }

  element.addEventListener("pointerdown", (event) => {
    if ((event.target as Element).closest("button, input, [role=button]")) return;
    const at = pointerPosition(element, event);
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at);
    press?.drag.cancel?.();
    press =
      pointers.size === 1
        ? { drag: gestures.begin(at, event), last: at, hasMoved: false, isPrimary: event.button === 0 }
        : undefined;
  });

  element.addEventListener("pointermove", (event) => {
    const at = pointerPosition(element, event);
    const before = pointers.get(event.pointerId);
    if (!before) return gestures.hover(at);
    pointers.set(event.pointerId, at);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const factor = Math.max(1, distance(at, other)) / Math.max(1, distance(before, other));
      return gestures.pinch(between(at, other), factor, difference(between(at, other), between(before, other)));
    }
    if (!press) return;
    press.hasMoved ||= distance(at, press.last) > SLOP_PIXELS[deviceOf(event)];
    if (!press.hasMoved) return;
    press.drag.move(at, difference(at, press.last));
    press.last = at;
  });

  for (const type of ["pointerup", "pointercancel"] as const) {
    element.addEventListener(type, (event) => {
      if (!pointers.delete(event.pointerId) || !press) return;
      const { drag, hasMoved, isPrimary } = press;
      press = undefined;
      if (type === "pointercancel") drag.cancel?.();
      else if (hasMoved) drag.end?.(pointerPosition(element, event), true);
      else if (isPrimary) click(pointerPosition(element, event), drag, deviceOf(event));
    });
  }
  element.addEventListener("pointerleave", () => gestures.hover(null));
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  // The middle button would start the browser's own scrolling.
  element.addEventListener("mousedown", (event) => event.button === 1 && event.preventDefault());
}
