// The WebSocket protocol: each request's fields and result.
import type { Color, Lasso, Light, Settings, Window } from "../model/schema";
import type { Vec } from "../model/vec";

export interface SeriesChoice {
  id: string;
  frame: number;
  suv: boolean;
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
}

export interface Series {
  id: string;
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
}

export interface LabelList {
  labels: { label: number; name: string; color: Color }[];
  count: number;
  has_fractions: boolean;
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
}

export interface Probe {
  position_mm: Vec;
  value: number | Color | null;
  /** Those of `Content.more_channels`. */
  more_values: (number | null)[];
  label: number | null;
  fused_value: number | null;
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
  labels: [{ series: SeriesChoice }, LabelList];
  watch: [{ series: { id: string }; version: number }, { version: number; layout_version: number }];
  frame: [Picture & { lossless: boolean; may_reduce: boolean; finest_level?: number }, FrameReport];
  thumbnail: [{ series: string }, null];
  figure: [Picture & Annotations, null];
  movie: [Picture & Annotations & { frames: number; axis: Vec; is_gif: boolean }, null];
  probe: [{ content: Content; point_mm: Vec }, Probe];
  pick: [Picture & { x: number; y: number }, Probe | null];
  ellipses: [{ content: Content; ellipses: Ellipse[] }, EllipseStatistics[]];
}
