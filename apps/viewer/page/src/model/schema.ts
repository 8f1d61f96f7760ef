// The schema of a tab's workspace: all state that its user can change. Sessions store it, so a change here needs a new
// format version.
import * as v from "valibot";
import { cross, length } from "./vec";

export const PLANES = ["axial", "coronal", "sagittal"] as const;
export const PANES = [...PLANES, "3d"] as const;
export const MODES = ["composite", "cinematic", "iso", "mip", "minip", "mean"] as const;
export const SLAB_MODES = ["mip", "minip", "mean"] as const;
export const COLOR_MAPS = ["gray", "hot", "viridis", "rainbow", "diverging", "green", "magenta"] as const;
export const PANELS = ["look", "cut", "layers", "measure"] as const;
export const MAX_PANES = 6;
export const MAX_LASSOS = 64;
export const MAX_DRAWN_CHANNELS = 33;
export const MAX_MEASUREMENTS = 1000;
export const MAX_CURVE_POINTS = 4096;
export const MAX_REGION_STEPS = 1000;
export const MAX_MORE_FUSED = 3;
export const MAX_ISOLINES = 16;

const real = v.pipe(v.number(), v.finite());
const positive = v.pipe(real, v.gtValue(0));
const fraction = v.pipe(real, v.minValue(0), v.maxValue(1));
const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const vec = v.strictTuple([real, real, real]);
const direction = v.pipe(
  vec,
  v.check((d) => Math.abs(length(d) - 1) < 1e-3, "Expected a unit vector"),
);
const color = v.strictTuple([fraction, fraction, fraction]);
const window = v.object({ width: positive, level: real });
const opacityPoints = v.array(v.strictTuple([real, fraction]));

const framing = v.pipe(
  v.object({ forward: direction, up: direction, center_mm: vec, span_mm: v.strictTuple([positive, positive]) }),
  v.check(({ forward, up }) => length(cross(forward, up)) > 0.999, "Expected directions at right angles"),
);

const navigation = v.object({
  crosshair_mm: vec,
  axial: framing,
  coronal: framing,
  sagittal: framing,
  "3d": framing,
  frame: count,
});

const measurement = v.pipe(
  v.object({
    name: v.string(),
    kind: v.picklist(["length", "angle", "ellipse"]),
    /** A length's ends; an angle's end, vertex and other end; or opposite corners of an ellipse's bounding box. */
    points_mm: v.array(vec),
    frame: count,
    plane: v.picklist(PLANES),
    forward: direction,
    up: direction,
  }),
  v.check(({ kind, points_mm }) => points_mm.length === (kind === "angle" ? 3 : 2), "Expected more or fewer points"),
);

const channel = v.object({
  visible: v.boolean(),
  color,
  /** Null for the file's range, or one that is fitted to the values. */
  window: v.nullable(window),
  gamma: v.pipe(real, v.minValue(0.1), v.maxValue(10)),
});

const light = v.object({
  azimuth_deg: v.pipe(real, v.minValue(-180), v.maxValue(180)),
  elevation_deg: v.pipe(real, v.minValue(-90), v.maxValue(90)),
  fixed_to: v.picklist(["camera", "patient"]),
});
export type Light = v.InferOutput<typeof light>;

/** It moves the point p to `rotation` p + `translation_mm`. The rotation is given by its rows. */
const rigidTransform = v.object({ rotation: v.strictTuple([direction, direction, direction]), translation_mm: vec });
export type RigidTransform = v.InferOutput<typeof rigidTransform>;

const curve = v.object({ points_mm: v.pipe(v.array(vec), v.maxLength(MAX_CURVE_POINTS)), width_mm: positive });
export type Curve = v.InferOutput<typeof curve>;

const regionStep = v.variant("kind", [
  v.object({
    kind: v.literal("growth"),
    seed_mm: vec,
    radius_mm: positive,
    low: v.nullable(real),
    high: v.nullable(real),
    share_of_maximum: v.nullable(fraction),
  }),
  v.object({
    kind: v.literal("stroke"),
    points_mm: v.array(vec),
    radius_mm: positive,
    normal: v.nullable(direction),
    erases: v.boolean(),
  }),
]);
export type RegionStep = v.InferOutput<typeof regionStep>;

const region = v.object({
  /** The voxels that it is made on. */
  series: v.string(),
  frame: count,
  suv: v.boolean(),
  steps: v.pipe(v.array(regionStep), v.maxLength(MAX_REGION_STEPS)),
  /** What it does to the 3D view. */
  cut: v.picklist(["none", "keep", "remove"]),
});
export type Region = v.InferOutput<typeof region>;

const labelStyle = v.object({ label: count, color: v.nullable(color), opacity: fraction, visible: v.boolean() });
export type LabelStyle = v.InferOutput<typeof labelStyle>;

const fused = v.object({
  series: v.string(),
  suv: v.boolean(),
  frame: count,
  window: v.nullable(window),
  color_map: v.picklist(COLOR_MAPS),
  opacity: fraction,
  /** The values along which slices have lines. Null for none, and empty for round values within the window. */
  isolines: v.nullish(v.pipe(v.array(real), v.maxLength(MAX_ISOLINES)), null),
});
export type Fused = v.InferOutput<typeof fused>;

const box = v.object({ low_mm: vec, high_mm: vec });

const settings = v.object({
  /** One for each channel of the series; or null to show one frame at a time, as format 1 does. */
  channels: v.nullable(v.array(channel)),
  channel_opacity: fraction,

  suv: v.boolean(),
  window,
  color_map: v.picklist(COLOR_MAPS),
  inverted: v.boolean(),
  slab: v.object({ thickness_mm: real, mode: v.picklist(SLAB_MODES) }),

  mode: v.picklist(MODES),
  preset: v.nullable(v.string()),
  shift: real,
  transfer_function: v.object({
    opacity: v.pipe(opacityPoints, v.minLength(1)),
    color: v.pipe(v.array(v.strictTuple([real, color])), v.minLength(1)),
    opacity_distance_mm: positive,
    gradient_opacity: opacityPoints,
  }),
  lighting: v.object({ enabled: v.boolean(), ambient: real, diffuse: real, specular: real, specular_power: real }),
  isovalue: real,
  projection_windows: v.object({ mip: window, minip: window, mean: window }),
  cinematic: v.object({ samples: count, exposure: positive, gloss: fraction }),
  shadows: v.boolean(),
  /** The key light; null for the studio's own. */
  light: v.nullable(light),
  orthographic: v.boolean(),
  background: color,

  crop: v.nullable(box),
  /** The box while cropping is switched off. */
  last_crop: v.nullable(box),
  clip: v.nullable(v.object({ point_mm: vec, normal: direction })),
  remove_table: v.boolean(),
  lassos: v.pipe(
    v.array(v.object({ outline_mm: v.array(vec), direction, eye_mm: v.nullable(vec), keep_inside: v.boolean() })),
    v.maxLength(MAX_LASSOS),
  ),
  lassos_cut_labels: v.boolean(),
  lassos_cut_fused: v.boolean(),

  labels: v.nullable(
    v.object({
      series: v.string(),
      opacity: fraction,
      outline: v.boolean(),
      styles: v.array(labelStyle),
    }),
  ),
  fused: v.nullable(fused),
  more_fused: v.pipe(v.array(fused), v.maxLength(MAX_MORE_FUSED)),
  /** Each moves another series onto this one. */
  alignments: v.array(v.object({ series: v.string(), transform: rigidTransform })),

  region: v.nullable(region),
  curve: v.nullable(curve),
  measurements: v.pipe(v.array(measurement), v.maxLength(MAX_MEASUREMENTS)),
});

/** The state of one series. Missing members take defaults from the data, which change while a live stack fills. */
const view = v.object({
  navigation: v.partial(navigation),
  settings: v.partial(settings),
  /** The checksum of the voxels that this view was made for. */
  checksum: v.optional(v.string()),
  /** The spacing that the user gave for those voxels. */
  spacing_mm: v.nullish(vec),
  /** Makes this a view of another series, straightened. */
  straightened_along: v.optional(curve),
});

const cell = v.object({ series: v.string(), pane: v.picklist(PANES) });
export type Cell = v.InferOutput<typeof cell>;

export const workspaceSchema = v.object({
  series: v.string(),
  views: v.record(v.string(), view),
  /** Null for the three planes and the 3D view of the current series. */
  layout: v.nullish(v.pipe(v.array(cell), v.minLength(1), v.maxLength(MAX_PANES)), null),
  links: v.optional(v.object({ position: v.boolean(), zoom: v.boolean(), window: v.boolean() }), {
    position: true,
    zoom: true,
    window: true,
  }),
  /** The series that were taken off the list. */
  removed: v.optional(v.array(v.string()), []),
  /** A pane of the current series. */
  maximized: v.nullable(v.picklist(PANES)),
  hide_patient: v.boolean(),
  show_crosshair: v.boolean(),
  show_crop: v.boolean(),
  show_series: v.boolean(),
  panel: v.nullable(v.picklist(PANELS)),
});

const history = v.array(v.partial(settings));
export const historiesSchema = v.record(v.string(), v.object({ past: history, future: history }));

export type PlaneName = (typeof PLANES)[number];
export type PaneName = (typeof PANES)[number];
export type Color = v.InferOutput<typeof color>;
export type Window = v.InferOutput<typeof window>;
export type Framing = v.InferOutput<typeof framing>;
export type Navigation = v.InferOutput<typeof navigation>;
export type Measurement = v.InferOutput<typeof measurement>;
export type ChannelSettings = v.InferOutput<typeof channel>;
export type Settings = v.InferOutput<typeof settings>;
export type TransferFunction = Settings["transfer_function"];
export type Lasso = Settings["lassos"][number];
export type View = v.InferOutput<typeof view>;
export type Workspace = v.InferOutput<typeof workspaceSchema>;
export type Histories = v.InferOutput<typeof historiesSchema>;
