// The names of planes and directions: anatomical ones, or for a microscope's image those of its axes.
import { titleOf } from "./format";
import type { PaneName, PlaneName } from "./schema";
import { current } from "./series_state";
import { orientationLetters, type Vec } from "./vec";

const AXIS_PLANES = { axial: "XY", coronal: "XZ", sagittal: "YZ", "3d": "3D" };
const CURVE_PLANES = { axial: "Cross-section", coronal: "Straightened", sagittal: "Straightened, side", "3d": "3D" };
const PLANES_ACROSS_AXES: PlaneName[] = ["sagittal", "coronal", "axial"];

/** The plane that a pane is nearest to, which after a turn of the crosshair may not be the one that it began as. */
function nearestPlane(name: PlaneName, forward: Vec): PlaneName {
  const shares = forward.map((part, axis) => Math.abs(part) + (PLANES_ACROSS_AXES[axis] === name ? 1e-6 : 0));
  return PLANES_ACROSS_AXES[shares.indexOf(Math.max(...shares))];
}

export function paneTitle(name: PaneName, state = current.value): string {
  const shown = name === "3d" || !state.isReady.value ? name : nearestPlane(name, state.navigation.value[name].forward);
  if (state.curve.value) return CURVE_PLANES[shown];
  return state.details.value.is_microscopy ? AXIS_PLANES[shown] : titleOf(shown);
}

/** The short name of a side of the volume, given as the direction from its middle. */
export function sideLetters(side: Vec, state = current.value): string {
  const axis = side.findIndex((part) => part !== 0);
  return state.details.value.has_orientation ? orientationLetters(side) : `${side[axis] < 0 ? "−" : "+"}${"XYZ"[axis]}`;
}
