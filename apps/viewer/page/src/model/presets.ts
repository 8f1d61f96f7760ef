// Applies 3D presets and transfer functions from files, without losing what the user has set.
import type { VolumePreset } from "../server/protocol";
import { presetSettings } from "./defaults";
import { showNote } from "./notices";
import type { Settings } from "./schema";
import { details, edit, settings } from "./state";

function replaceFunction(change: Partial<Settings>): void {
  const { preset, mode } = settings.value;
  // In a projection the new function would change nothing that can be seen.
  const isSeen = mode === "composite" || mode === "cinematic" || (mode === "iso" && change.isovalue !== undefined);
  edit({ ...change, ...(!isSeen && { mode: "composite" }) });
  if (preset === null) showNote("Your own transfer function was replaced. Undo brings it back.");
}

/** Shading that the user turned off stays off, and an isovalue that the user set stays while no isosurface shows. */
export function applyPreset(name: string): void {
  const { preset, lighting, isovalue, mode } = settings.value;
  const [before, next] = [preset ?? details.value.preset, name].map((one) => presetSettings(one, details.value));
  const isTurnedOff = before.lighting.enabled && !lighting.enabled;
  replaceFunction({
    ...next,
    lighting: { ...next.lighting, enabled: next.lighting.enabled && !isTurnedOff },
    isovalue: mode === "iso" || isovalue === before.isovalue ? next.isovalue : isovalue,
  });
}

export function applyFunction({ transfer_function, lighting }: VolumePreset): void {
  const hadShading = settings.value.lighting.enabled;
  replaceFunction({ preset: null, shift: 0, transfer_function, lighting });
  if (lighting.enabled !== hadShading) showNote(`The function's file turned shading ${hadShading ? "off" : "on"}.`);
}
