// The WebSocket protocol: each request's fields and result.
import type { Color, Curve, Lasso, Light, RegionStep, RigidTransform, Settings, Window } from "../model/schema";
import type { Vec } from "../model/vec";

export interface SeriesChoice {
  id: string;
  frame: number;
  suv: boolean;
  /** Moves the series, as an alignment says. */
  transform?: RigidTransform;
  /** Straightens the series along a curve, after `transform`. */
  curve?: Curve;
}

/** A region, as the steps that make it on the voxels of `source`. */
export interface RegionChoice {
  source: SeriesChoice;
  steps: RegionStep[];
}

/** The data that a pane shows: its volume, overlays and cuts. */
export interface Content {
  volume: SeriesChoice;
  labels: SeriesChoice | null;
  fused: SeriesChoice | null;
  remove_table: boolean;
  lassos: Lasso[];
  /** The frames of `volume` that are drawn with it as channels. */
  more_channels: { frame: number }[];
  /** Further fused volumes. Their styles follow those of the channels in the scene's `volumes`. */
  more_fused: SeriesChoice[];
  /** Drawn as a label map, whose style is the last of the scene's `volumes`. */
  region: RegionChoice | null;
  /** Hides all of the volume but a region, or hides the region. */
  region_cut: (RegionChoice & { keeps_region: boolean }) | null;
  /** Whether the lassos also cut the labels and the region, and the fused volumes. */
  lassos_cut_labels: boolean;
  lassos_cut_fused: boolean;
}

/** A scene as in docs/scenes.md. Only the keys that the page reads back are typed. */
export interface Scene {
  mode: string;
  size: [number, number];
  cinematic?: Settings["cinematic"];
  [key: string]: unknown;
}

/** The parts of a resolved scene that a 3D preset or a transfer-function file sets. */
export interface VolumePreset extends Pick<Settings, "transfer_function" | "lighting"> {
  isosurface: { value: number | null };
  step_mm: number;
}

export interface InitialState {
  version: string;
  start: { volume: SeriesChoice; labels?: SeriesChoice; fused?: SeriesChoice; session?: string };
  presets: { name: string; modality: string; scene: VolumePreset }[];
  studio_lights: Light[];
  /** Each map's colours at even steps, from its low end to its high end. */
  color_maps: Record<string, Color[]>;
}

export interface Series {
  /** A hash of the UID or the file's name, and the size. A "-" and a hash of the files' contents may follow. */
  id: string;
  /** Its id in sessions of formats 1 and 2, but for their suffix. */
  former_id: string;
  /** DICOM's Series Number. */
  number: number | null;
  /** The spacing that the user gave in place of the file's. */
  given_spacing_mm: Vec | null;
  /** An RT structure set, which has no voxels and can only be `Content.labels`. */
  is_contours: boolean;
  description: string;
  format: string;
  modality: string;
  size: Vec;
  /** It counts each channel of each time point. */
  frames: number;
  channels: { name: string; color: Color }[];
  counts_times_first: boolean;
  warnings: string[];
  has_suv: boolean;
  is_color: boolean;
  has_palette: boolean;
  is_labels: boolean;
  /** The version of a live stack, which a program may change. Null for files. */
  live_version: number | null;
  patient: { name: string; id: string; study_date: string };
}

export interface Input {
  name: string;
  series: Series[];
  skipped: string[];
  skipped_count: number;
}

export interface Geometry {
  size: Vec;
  spacing_mm: Vec;
  corners_mm: Vec[];
  x_axis: Vec;
  y_axis: Vec;
  normal: Vec;
  /** Each slice's position along the normal. */
  offsets_mm: number[];
}

export interface Histogram {
  low: number;
  high: number;
  counts: number[];
}

export interface ChannelDetails {
  histogram: Histogram;
  /** The file's range, or else the one that is fitted to the values. */
  window: Window;
  fitted_window: Window;
}

/** What the server knows of a series after loading it: geometry, histogram and default windows. */
export interface SeriesDetails {
  geometry: Geometry;
  histogram: Histogram;
  checksum: string;
  modality: string;
  unit: string;
  inverted: boolean;
  has_spacing: boolean;
  has_orientation: boolean;
  is_microscopy: boolean;
  is_pyramid: boolean;
  preset: string;
  automatic: VolumePreset;
  /** Those for MR and PET that may suit it, fitted to its values. */
  fitted_presets: Partial<Record<string, VolumePreset>>;
  windows: Record<"slice" | "mip" | "minip" | "mean", Window>;
  own_window?: Window;
  /** DICOM's Instance Number of each slice of `geometry.offsets_mm`; or empty. */
  instance_numbers: number[];
}

export interface LabelList {
  labels: { label: number; name: string; color: Color }[];
  count: number;
  has_fractions: boolean;
  /** It has the values of a scan, such as negative ones, and is most likely no label map. */
  looks_like_scan: boolean;
}

/** Sizes are in voxels where the spacing is unknown. */
export interface LabelMeasures {
  label: number;
  volume_mm3: number;
  /** Of the volume's values, and of the first fused volume's. Null for a label that is outside it. */
  mean: number | null;
  fused_mean: number | null;
  /** A point inside the label, near its middle. */
  inner_point_mm: Vec;
}

export interface RegionMeasures {
  voxels: number;
  volume_mm3: number;
  /** Null while the region is empty. */
  values: (Statistics & { peak: number | null }) | null;
  threshold: number | null;
  warnings: string[];
}

export interface Attribute {
  /** Such as "(0018,0050)". */
  tag: string;
  name: string;
  value: string;
  depth: number;
}

/** The work of one tab on one series, as the server keeps it on its disk. */
export interface KeptWork {
  tab: string;
  /** In milliseconds since 1970. */
  saved_ms: number;
  text: string;
}

/** The values of a series, in the plane of a slice, along which lines are wanted. */
export interface IsolineChoice {
  series: SeriesChoice;
  levels: number[];
}

export interface FrameReport {
  backend: string;
  reason: string;
  upload_ms: number | null;
  render_ms: number;
  encode_ms: number;
  /** Above 1 for a reduced copy of a stack that is larger than the GPU. */
  reduction: number;
  /** The level that is drawn; the finest that fits into the cache; and the one that the pixels could show. */
  pyramid: { level: number; best_level: number; sharp_level: number } | null;
  /** Warnings from decoding the files. They may contain paths. */
  file_warnings: string[];
  warnings: string[];
  /** For each `IsolineChoice` and each of its levels: segments as x1, y1, x2, y2, in shares of the picture's sides. */
  isolines: number[][][];
}

/** All values are those at the position. */
export interface Probe {
  position_mm: Vec;
  /** Null outside the volume, and for padding. */
  value: number | Color | null;
  is_padding: boolean;
  /** Those of `Content.more_channels`. */
  more_values: (number | null)[];
  label: number | null;
  fused_value: number | null;
  /** Those of `Content.more_fused`. */
  more_fused_values: (number | null)[];
}

export interface Ellipse {
  center_mm: Vec;
  first_mm: Vec;
  second_mm: Vec;
}

export interface Statistics {
  mean: number;
  deviation: number;
  least: number;
  greatest: number;
}

export interface EllipseStatistics {
  volume: Statistics | null;
  more_channels: (Statistics | null)[];
  fused: Statistics | null;
  more_fused: (Statistics | null)[];
}

interface Picture {
  content: Content;
  scene: Scene;
}

export interface Annotations {
  scale_bar: boolean;
  color_bar: boolean;
  orientation: boolean;
}

/** For each type of request, its fields and its result. */
export interface Requests {
  greet: [object, InitialState];
  inputs: [{ known: number }, Input[]];
  open_drop: [{ drop: string; name: string }, string];
  abandon_drop: [{ drop: string }, null];
  read_look: [{ text: string; is_vp: boolean }, VolumePreset];
  describe: [{ series: SeriesChoice }, SeriesDetails | null];
  channels: [{ channels: SeriesChoice[] }, ChannelDetails[]];
  /** Contours need the scan that they are drawn on. */
  labels: [{ series: SeriesChoice; scan: SeriesChoice }, LabelList];
  /** With `as_csv`, the result is null and the reply's bytes are the CSV of `lamina stats`. */
  label_statistics: [{ content: Content; as_csv?: boolean }, { labels: LabelMeasures[]; warnings: string[] } | null];
  /** The reply's bytes are one STL file with these labels. */
  label_surfaces: [{ content: Content; labels: number[] }, null];
  region: [{ region: RegionChoice }, RegionMeasures];
  /** The reply's bytes are the file. */
  region_file: [{ region: RegionChoice; format: "nii.gz" | "seg.nrrd" }, { warnings: string[] }];
  /** `path_mm` has points along the spline, near enough to each other to be joined by lines. */
  curve: [{ points_mm: Vec[] }, { length_mm: number; path_mm: Vec[] }];
  align: [{ fixed: SeriesChoice; moving: SeriesChoice }, { transform: RigidTransform; warnings: string[] }];
  attributes: [{ series: SeriesChoice; slice: number }, Attribute[]];
  /** A tab is named by up to 32 hexadecimal digits. A text of null removes its work. */
  keep_work: [{ series: string; tab: string; text: string | null }, null];
  /** The newest comes first. */
  kept_work: [{ series: string }, KeptWork[]];
  watch: [{ series: { id: string }; version: number }, { version: number; layout_version: number }];
  frame: [
    Picture & { lossless: boolean; may_reduce: boolean; finest_level?: number; isolines?: IsolineChoice[] },
    FrameReport,
  ];
  thumbnail: [{ series: string }, null];
  figure: [Picture & Annotations, null];
  movie: [Picture & Annotations & { frames: number; axis: Vec; is_gif: boolean }, null];
  probe: [{ content: Content; point_mm: Vec }, Probe];
  pick: [Picture & { x: number; y: number }, Probe | null];
  ellipses: [{ content: Content; ellipses: Ellipse[] }, EllipseStatistics[]];
}
