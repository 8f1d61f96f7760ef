// Probes the voxel values under the pointer, for the status bar and for clicks in 3D.
import { computed, signal } from "@preact/signals";
import { request } from "../server/connection";
import { liveQuery } from "../server/query";
import type { Requests } from "../server/protocol";
import { jumpTo } from "./navigation";
import { contentOf, cameraOf, paneSizes, sceneOf, uncutContent, voxelsVersion } from "./scenes";
import type { PaneName } from "./schema";
import { details, isReady, navigation, settings } from "./state";
import { streams } from "./frame_stream";
import { clamp, type Point } from "./vec";

export const hovered = signal<{ pane: PaneName; at: Point } | null>(null);

function pickAt(pane: PaneName, at: Point): Requests["pick"][0] {
  const size = paneSizes[pane].value.map(Math.round) as Point;
  const [x, y] = at.map((place, i) => clamp(Math.floor(place), 0, size[i] - 1));
  return { content: contentOf(pane), scene: sceneOf(pane, cameraOf(pane), size), x, y };
}

// A thin slice probes the nearest stored voxel. In 3D and in a slab, finding what a pixel shows takes a ray cast.
const needsRay = computed(
  () => hovered.value !== null && (hovered.value.pane === "3d" || settings.value.slab.thickness_mm > 0),
);
// Until a pane of a pyramid is sharp, a ray would wait for chunks.
const mayPick = (pane: PaneName): boolean => !details.value.is_pyramid || streams[pane].isSettled.value;
const picked = liveQuery(
  "pick",
  () =>
    isReady.value && hovered.value && needsRay.value && mayPick(hovered.value.pane)
      ? pickAt(hovered.value.pane, hovered.value.at)
      : null,
  voxelsVersion,
);
const probed = liveQuery(
  "probe",
  () => {
    if (!isReady.value || needsRay.value) return null;
    const point_mm = hovered.value
      ? cameraOf(hovered.value.pane).toPatient(hovered.value.at)
      : navigation.value.crosshair_mm;
    return { content: uncutContent.value, point_mm };
  },
  voxelsVersion,
);

/** The position and values under the pointer, or else at the crosshair. */
export const probeResult = computed(() => (needsRay.value ? picked : probed).reply.value?.result ?? null);

export async function jumpToPixel(at: Point): Promise<void> {
  const fields = pickAt("3d", at);
  // The pane shows any error already.
  const reply = await request("pick", fields).catch(() => undefined);
  if (reply?.result && fields.content.volume.id === uncutContent.value.volume.id) jumpTo(reply.result.position_mm);
}
