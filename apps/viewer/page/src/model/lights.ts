// The lights of shadows and cinematic: the studio's three, which the user moves as one.
import { initialState } from "../server/library";
import type { PaneCamera } from "./camera";
import type { Light } from "./schema";
import { along, dot, scale, type Vec } from "./vec";

type Axes = Pick<PaneCamera, "forward" | "right" | "up">;
const FROM_THE_FRONT: Axes = { forward: [0, 1, 0], right: [1, 0, 0], up: [0, 0, 1] };
const DEGREES = 180 / Math.PI;

export function studioKeyLight(): Light {
  const { azimuth_deg = 0, elevation_deg = 0 } = initialState.value?.studio_lights[0] ?? {};
  return { azimuth_deg, elevation_deg, fixed_to: "camera" };
}

/** The fill and the rim turn with the key light, and keep their heights. */
export function lightsAround(key: Light): Light[] {
  const turn = key.azimuth_deg - studioKeyLight().azimuth_deg;
  return (initialState.value?.studio_lights ?? []).map((light, i) =>
    i === 0
      ? { ...light, ...key }
      : { ...light, azimuth_deg: (light.azimuth_deg + turn) % 360, fixed_to: key.fixed_to },
  );
}

/** Fixes the light to the other of the camera and the patient, where it is now. */
export function refixed({ azimuth_deg, elevation_deg, fixed_to }: Light, camera: Axes): Light {
  const [from, to] = fixed_to === "camera" ? [camera, FROM_THE_FRONT] : [FROM_THE_FRONT, camera];
  const [azimuth, elevation] = [azimuth_deg / DEGREES, elevation_deg / DEGREES];
  const level = along(scale(from.right, Math.sin(azimuth)), from.forward, -Math.cos(azimuth));
  const direction: Vec = along(scale(level, Math.cos(elevation)), from.up, Math.sin(elevation));
  const [right, front] = [dot(direction, to.right), -dot(direction, to.forward)];
  return {
    azimuth_deg: Math.atan2(right, front) * DEGREES,
    elevation_deg: Math.atan2(dot(direction, to.up), Math.hypot(right, front)) * DEGREES,
    fixed_to: fixed_to === "camera" ? "patient" : "camera",
  };
}
