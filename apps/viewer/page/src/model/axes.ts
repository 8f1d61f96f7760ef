// The names of planes and directions: anatomical ones, or for a microscope's image those of its axes.
import { titleOf } from "./format";
import type { PaneName } from "./schema";
import { details } from "./state";
import { orientationLetters, type Vec } from "./vec";

const AXIS_PLANES = { axial: "XY", coronal: "XZ", sagittal: "YZ", "3d": "3D" };

export const paneTitle = (pane: PaneName): string => (details.value.is_microscopy ? AXIS_PLANES[pane] : titleOf(pane));

/** The short name of a side of the volume, given as the direction from its middle. */
export function sideLetters(side: Vec): string {
  const axis = side.findIndex((part) => part !== 0);
  return details.value.is_microscopy ? `${side[axis] < 0 ? "−" : "+"}${"XYZ"[axis]}` : orientationLetters(side);
}
