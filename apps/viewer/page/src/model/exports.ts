// Figures, movies and transfer functions, as downloads. None holds a scan's text but the unit of its values.
import { request } from "../server/connection";
import type { Marks, Scene } from "../server/protocol";
import { download, runJob } from "./notices";
import { contentOf, lensOf, sceneOf, shifted } from "./scenes";
import type { PaneName } from "./schema";
import { navigation, settings } from "./state";
import { AXES, nearestOf, type Point } from "./vec";

const sceneAt = (pane: PaneName, size: Point): Scene => sceneOf(pane, lensOf(pane, size), size);

export function exportFigure(pane: PaneName, size: Point, transparent: boolean, marks: Marks): Promise<void> {
  // A large figure's pixels are too small for their edges to show.
  const supersampling = pane === "3d" && size[0] * size[1] <= 2e6 ? 2 : 1;
  const scene = { ...sceneAt(pane, size), supersampling, ...(transparent && { background: "transparent" }) };
  return runJob("Drawing the figure", "The figure was not made.", async (signal) => {
    const { bytes } = await request("figure", { content: contentOf(pane), scene, ...marks }, { signal });
    download(`figure-${pane}.png`, bytes, "image/png");
  });
}

export function exportMovie(size: Point, frames: number, format: "mp4" | "gif", marks: Marks): Promise<void> {
  const axis = nearestOf(AXES, navigation.value["3d"].up);
  const fields = {
    content: contentOf("3d"),
    scene: sceneAt("3d", size),
    frames,
    axis,
    is_gif: format === "gif",
    ...marks,
  };
  return runJob("Drawing the movie", "The movie was not made.", async (signal, onProgress) => {
    const { bytes } = await request("movie", fields, { signal, onProgress });
    download(`turntable.${format}`, bytes, format === "gif" ? "image/gif" : "video/mp4");
  });
}

/** As a scene, which `lamina render --scene` reads too. */
export function exportTransferFunction(): void {
  const { transfer_function, shift, lighting } = settings.value;
  const scene = { format_version: 1, transfer_function: shifted(transfer_function, shift), lighting };
  download("transfer-function.json", `${JSON.stringify(scene)}\n`, "application/json");
}
