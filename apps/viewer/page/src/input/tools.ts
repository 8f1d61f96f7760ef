// The tools: choosing one, and what those that take single points do with them.
import { addCurvePoint } from "../model/curve";
import { moveCrosshair } from "../model/navigation";
import { showNote } from "../model/notices";
import { growFrom, regionObstacle } from "../model/region";
import type { Measurement } from "../model/schema";
import { current } from "../model/series_state";
import type { Vec } from "../model/vec";
import { tool, updateWorkspace, type Tool } from "../model/workspace";

/** The tools of the toolbar. The others are in the Measure panel. */
export const TOOLS = [
  { name: "window", key: "w", title: "Window and level" },
  { name: "crosshair", key: "c", title: "Crosshair" },
  { name: "length", key: "l", title: "Length" },
  { name: "angle", key: "a", title: "Angle" },
  { name: "ellipse", key: "e", title: "Ellipse" },
  { name: "lasso", key: "k", title: "Lasso" },
] as const;

export const isMeasuring = (name: Tool): name is Measurement["kind"] => ["length", "angle", "ellipse"].includes(name);
export const takesPoints = (name: Tool): boolean => name === "curve" || name === "grow";

export function chooseTool(name: Tool): void {
  tool.value = name;
  if (name === "lasso") updateWorkspace({ panel: "cut" });
}

/** Chooses a tool, or leaves it if it is the chosen one. */
export function toggleTool(name: Tool): void {
  tool.value = name === tool.value ? "window" : name;
}

export function usePoint(point: Vec): void {
  if (tool.value === "grow" && regionObstacle.value) return showNote(regionObstacle.value);
  if (current.value.curve.value)
    return showNote("A curve is drawn on the scan itself, and not on a straightened view.");
  moveCrosshair(point);
  if (tool.value === "grow") void growFrom(point);
  else addCurvePoint(point);
}
