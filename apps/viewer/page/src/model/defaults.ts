import { greeting } from "../server/library";
import type { Facts, Look } from "../server/protocol";
import type { Settings, Window } from "./schema";
import { AXES, type Vec } from "./vec";

/** For CT, in the order of their keys. */
export const WINDOW_PRESETS: [string, Window][] = [
  ["Soft tissue", { width: 400, level: 40 }],
  ["Lung", { width: 1500, level: -600 }],
  ["Bone", { width: 1800, level: 400 }],
  ["Brain", { width: 80, level: 40 }],
  ["Liver", { width: 150, level: 60 }],
];

/** A file that names no modality may well be CT, if it has air. */
export const mayBeCt = ({ modality, histogram }: Facts): boolean =>
  modality === "CT" || (modality === "" && histogram.low < -800);

/** The presets for 3D that suit the scan, in the order of their keys. */
export function presetsFor(facts: Facts): string[] {
  const forCt = greeting.value?.presets.map(({ name }) => name).filter((name) => name !== "auto") ?? [];
  return mayBeCt(facts) ? [...forCt, "auto"] : ["auto"];
}

type LookSettings = Pick<Settings, "preset" | "shift" | "transfer_function" | "lighting" | "isovalue">;

export function lookSettings({ transfer_function, lighting, isosurface }: Look, preset: string | null): LookSettings {
  return { preset, shift: 0, transfer_function, lighting, isovalue: isosurface.value ?? 0 };
}

export function presetSettings(name: string, facts: Facts): LookSettings {
  const preset = name === "auto" ? undefined : greeting.value?.presets.find((one) => one.name === name);
  return lookSettings(preset?.scene ?? facts.automatic, name);
}

export function defaultSettings(facts: Facts): Settings {
  const { slice, ...projection_windows } = facts.windows;
  return {
    suv: false,
    window: slice,
    color_map: "gray",
    inverted: facts.inverted,
    slab: { thickness_mm: 0, mode: "mip" },
    mode: "composite",
    ...presetSettings(facts.preset, facts),
    projection_windows,
    cinematic: { samples: 128, exposure: 1, gloss: 0.5 },
    orthographic: false,
    background: [0, 0, 0],
    crop: null,
    clip: null,
    remove_table: false,
    lassos: [],
    labels: null,
    fused: null,
    measurements: [],
  };
}

export const newLabels = (series: string): NonNullable<Settings["labels"]> => ({
  series,
  opacity: 0.5,
  outline: false,
  styles: [],
});

export function newFused(series: string, suv: boolean): NonNullable<Settings["fused"]> {
  return { series, suv, frame: 0, window: null, color_map: "hot", opacity: 0.5 };
}

const window: Window = { width: 1, level: 0.5 };

/** Stands in while no series is loaded, so that the controls can be drawn. */
export const NO_FACTS: Facts = {
  geometry: {
    size: [1, 1, 1],
    spacing_mm: [1, 1, 1],
    corners_mm: Array.from({ length: 8 }, (_, i): Vec => [i & 1, (i >> 1) & 1, i >> 2]),
    x_axis: AXES[0],
    y_axis: AXES[1],
    normal: AXES[2],
    offsets_mm: [0.5],
  },
  histogram: { low: 0, high: 1, counts: [0] },
  checksum: "",
  modality: "",
  unit: "",
  inverted: false,
  has_spacing: true,
  has_orientation: true,
  preset: "auto",
  automatic: {
    transfer_function: { opacity: [[0, 0]], color: [[0, [0, 0, 0]]], opacity_distance_mm: 1, gradient_opacity: [] },
    lighting: { enabled: true, ambient: 0, diffuse: 1, specular: 0, specular_power: 1 },
    isosurface: { value: 0 },
    step_mm: 1,
  },
  windows: { slice: window, mip: window, minip: window, mean: window },
};
