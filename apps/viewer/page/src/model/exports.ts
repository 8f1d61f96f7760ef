// Downloads movies and transfer functions. They contain no text from the scan except its value unit.
import { jobRequest } from "../server/connection";
import type { Annotations } from "../server/protocol";
import { download, runJob } from "./notices";
import { contentOf, sceneOf, shifted } from "./scenes";
import { current } from "./series_state";
import { navigation, settings } from "./state";
import { AXES, nearestOf, type Point } from "./vec";

export function exportMovie(size: Point, frames: number, format: "mp4" | "gif", extras: Annotations): Promise<void> {
  const axis = nearestOf(AXES, navigation.value["3d"].up);
  const pane = { state: current.value, name: "3d" as const };
  const fields = { content: contentOf(pane), scene: sceneOf(pane, size), frames, axis, is_gif: format === "gif" };
  return runJob("Drawing the movie", "The movie was not made.", async (signal, onProgress) => {
    const { bytes } = await jobRequest("movie", { ...fields, ...extras }, { signal, onProgress });
    download(`turntable.${format}`, bytes, format === "gif" ? "image/gif" : "video/mp4");
  });
}

/** Saves it as a scene file, which `lamina render --scene` reads too. */
export function exportTransferFunction(): void {
  const { transfer_function, shift, lighting } = settings.value;
  const scene = { format_version: 1, transfer_function: shifted(transfer_function, shift), lighting };
  download("transfer-function.json", `${JSON.stringify(scene)}\n`, "application/json");
}
