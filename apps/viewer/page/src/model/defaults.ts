// Default settings for a series, and the window and 3D presets.
import { initialState, seriesById } from "../server/library";
import type { Series, SeriesDetails } from "../server/protocol";
import { MAX_DRAWN_CHANNELS, type ChannelSettings, type Fused, type Settings, type Window } from "./schema";
import { AXES, type Vec } from "./vec";

/** Window and level presets for CT, in the order of the digit keys that select them. */
export const WINDOW_PRESETS: [string, Window][] = [
  ["Soft tissue", { width: 400, level: 40 }],
  ["Lung", { width: 1500, level: -600 }],
  ["Bone", { width: 1800, level: 400 }],
  ["Brain", { width: 80, level: 40 }],
  ["Liver", { width: 150, level: 60 }],
];

/** True for CT, and for a file with no modality whose lowest values look like air in HU. */
export const mayBeCt = ({ modality, histogram }: SeriesDetails): boolean =>
  modality === "CT" || (modality === "" && histogram.low < -800);

/** The 3D presets that suit the scan, in the order of the digit keys that select them. */
export function presetsFor(details: SeriesDetails): string[] {
  if (!mayBeCt(details)) return ["auto", ...Object.keys(details.fitted_presets)];
  const forCt = initialState.value?.presets.filter(({ modality }) => modality === "CT").map(({ name }) => name) ?? [];
  // "auto" ends the first row.
  return [...forCt.slice(0, 4), "auto", ...forCt.slice(4)];
}

type PresetSettings = Pick<Settings, "preset" | "shift" | "transfer_function" | "lighting" | "isovalue">;

export function presetSettings(name: string, details: SeriesDetails): PresetSettings {
  const preset = name === "auto" ? undefined : initialState.value?.presets.find((one) => one.name === name);
  const { transfer_function, lighting, isosurface } =
    details.fitted_presets[name] ?? preset?.scene ?? details.automatic;
  return { preset: name, shift: 0, transfer_function, lighting, isovalue: isosurface.value ?? 0 };
}

export const defaultChannels = ({ channels }: Series): ChannelSettings[] =>
  channels.map(({ color }, i) => ({ visible: i < MAX_DRAWN_CHANNELS, color, window: null, gamma: 1 }));

export function defaultSettings(details: SeriesDetails, series: Series | undefined): Settings {
  const channels = series?.channels.length ? defaultChannels(series) : null;
  const { slice, ...projection_windows } = details.windows;
  return {
    channels,
    channel_opacity: 0.05,
    suv: false,
    window: slice,
    color_map: "gray",
    inverted: details.inverted,
    slab: { thickness_mm: 0, mode: "mip" },
    mode: channels ? "mip" : "composite",
    ...presetSettings(details.preset, details),
    projection_windows,
    cinematic: { samples: 128, exposure: 1, gloss: 0.5 },
    shadows: false,
    light: null,
    orthographic: channels !== null,
    background: [0, 0, 0],
    crop: null,
    last_crop: null,
    clip: null,
    remove_table: false,
    lassos: [],
    lassos_cut_labels: true,
    lassos_cut_fused: true,
    labels: null,
    fused: null,
    more_fused: [],
    alignments: [],
    region: null,
    curve: null,
    measurements: [],
  };
}

export const newLabels = (series: string): NonNullable<Settings["labels"]> => ({
  series,
  opacity: 0.5,
  outline: false,
  styles: [],
});

/** `others` are the fused volumes that are there already, from which its colours should differ. */
export function newFused(series: string, others: Fused[] = []): Fused {
  const { modality, has_suv = false } = seriesById(series) ?? {};
  const plain = { series, suv: has_suv, frame: 0, window: null };
  if (modality === "RTDOSE") return { ...plain, color_map: "rainbow", opacity: 0.25, isolines: [] };
  const free = (["hot", "green", "magenta"] as const).find((map) => others.every(({ color_map }) => color_map !== map));
  return { ...plain, color_map: free ?? "viridis", opacity: 0.5, isolines: null };
}

const window: Window = { width: 1, level: 0.5 };

/** A placeholder while no series is loaded, so that the controls can be drawn. */
export const PLACEHOLDER_DETAILS: SeriesDetails = {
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
  is_microscopy: false,
  is_pyramid: false,
  preset: "auto",
  automatic: {
    transfer_function: { opacity: [[0, 0]], color: [[0, [0, 0, 0]]], opacity_distance_mm: 1, gradient_opacity: [] },
    lighting: { enabled: true, ambient: 0, diffuse: 1, specular: 0, specular_power: 1 },
    isosurface: { value: 0 },
    step_mm: 1,
  },
  fitted_presets: {},
  instance_numbers: [],
  windows: { slice: window, mip: window, minip: window, mean: window },
};
