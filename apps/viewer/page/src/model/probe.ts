// Probes the voxel values under the pointer, for the status bar and for clicks in 3D.
import { computed, signal } from "@preact/signals";
import { request } from "../server/connection";
import { liveQuery } from "../server/query";
import type { Requests } from "../server/protocol";
import { streamOf } from "./frame_stream";
import { contentOf, sceneOf, voxelsOf, voxelsVersionOf } from "./scenes";
import { current } from "./series_state";
import { cameraAt, type Slot } from "./slots";
import { clamp, type Point, type Vec } from "./vec";

const pointer = signal<{ slot: Slot; at: Point } | null>(null);
export const hovered = computed(() => (pointer.value?.slot.isVisible.value ? pointer.value : null));

export function hover(slot: Slot, at: Point | null): void {
  if (at || pointer.value?.slot === slot) pointer.value = at && { slot, at };
}

/** The series under the pointer, or else the current one. */
export const probedState = computed(() => hovered.value?.slot.state.value ?? current.value);

function pickAt(slot: Slot, at: Point): Requests["pick"][0] {
  const size = slot.size.value.map(Math.round) as Point;
  const [x, y] = at.map((place, i) => clamp(Math.floor(place), 0, size[i] - 1));
  const pane = slot.pane.value;
  return { content: contentOf(pane), scene: sceneOf(pane, size, cameraAt(pane, slot.size.value)), x, y };
}

/** A thin slice shows the point in its plane. In 3D and in a slab, finding what a pixel shows takes a ray cast. */
export const needsRay = ({ name, state }: Slot): boolean =>
  name.value === "3d" || state.value.settings.value.slab.thickness_mm > 0;

const isPicking = computed(() => hovered.value !== null && needsRay(hovered.value.slot));
const version = computed(() => voxelsVersionOf(probedState.value).value);

const picked = liveQuery(
  "pick",
  () => {
    if (!probedState.value.isReady.value || !hovered.value || !isPicking.value) return null;
    const { slot, at } = hovered.value;
    // Until a pane of a pyramid is sharp, a ray would wait for chunks.
    return probedState.value.details.value.is_pyramid && !streamOf(slot).isSettled.value ? null : pickAt(slot, at);
  },
  version,
);
const probed = liveQuery(
  "probe",
  () => {
    if (!probedState.value.isReady.value || isPicking.value) return null;
    const point_mm = hovered.value
      ? cameraAt(hovered.value.slot.pane.value, hovered.value.slot.size.value).toPatient(hovered.value.at)
      : probedState.value.navigation.value.crosshair_mm;
    return { content: voxelsOf(probedState.value).value, point_mm };
  },
  version,
);

/** The position and values under the pointer, or else at the crosshair. Never those of another series. */
export const probeResult = computed(() => {
  const reply = (isPicking.value ? picked : probed).reply.value;
  const [asked, wanted] = [reply?.params.content.volume, voxelsOf(probedState.value).value.volume];
  return asked?.id === wanted.id && asked.curve === wanted.curve ? (reply?.result ?? null) : null;
});

/** The point that a pixel of a pane shows. Undefined for the background, or if the current series has changed. */
export async function pointSeenAt(slot: Slot, at: Point): Promise<Vec | undefined> {
  const state = slot.state.value;
  // The pane shows any error already.
  const reply = await request("pick", pickAt(slot, at)).catch(() => undefined);
  return current.value === state ? reply?.result?.position_mm : undefined;
}
