// Formats numbers, units, colours and names for display.
import type { SeriesDetails, Statistics } from "../server/protocol";
import type { Color } from "./schema";

/** Rounds to `digits` significant digits, but never rounds the integer part. */
export function formatNumber(value: number, digits = 4): string {
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return value.toExponential(digits - 1);
  return String(size >= 10 ** (digits - 1) ? Math.round(value) : Number(value.toPrecision(digits)));
}

export const withUnit = (value: number, unit: string, digits = 4): string =>
  `${formatNumber(value, digits)} ${unit}`.trim();

/** The mean with its standard deviation, and the range. */
export function statisticsLines(found: Statistics | null | undefined, unit: string): string[] {
  if (!found) return [];
  return [
    `${formatNumber(found.mean)} ± ${withUnit(found.deviation, unit, 3)}`,
    `${formatNumber(found.least)} to ${withUnit(found.greatest, unit)}`,
  ];
}

/** The unit in which a series' lengths are typed, and its size in millimetres. */
export function lengthUnitOf({ has_spacing, is_microscopy, geometry }: SeriesDetails): [string, number] {
  return !has_spacing ? ["px", geometry.spacing_mm[0]] : is_microscopy ? ["µm", 1e-3] : ["mm", 1];
}

// Where a file states no spacing, sizes are in pixels and voxels.
export function formatLength(exact_mm: number, { has_spacing, geometry }: SeriesDetails): string {
  // A difference of two positions may be a rounding error.
  const mm = Math.abs(exact_mm) < 1e-4 * Math.min(...geometry.spacing_mm) ? 0 : exact_mm;
  if (!has_spacing) return withUnit(mm / geometry.spacing_mm[0], "px");
  return Math.abs(mm) < 0.5 && mm !== 0 ? withUnit(mm * 1e3, "µm") : withUnit(mm, "mm");
}

export function formatArea(mm2: number, { has_spacing, geometry }: SeriesDetails): string {
  if (!has_spacing) return withUnit(mm2 / geometry.spacing_mm[0] ** 2, "px²");
  return mm2 < 0.01 && mm2 !== 0 ? withUnit(mm2 * 1e6, "µm²") : withUnit(mm2, "mm²");
}

/** The unit in which a series' volumes are given, and its size in the server's unit. */
export function volumeUnitOf({ has_spacing, is_microscopy }: SeriesDetails): [string, number] {
  return !has_spacing ? ["voxels", 1] : is_microscopy ? ["µm³", 1e-9] : ["ml", 1000];
}

/** The largest of 1, 2 and 5 times a power of ten that is at most `limit`. */
export function niceFloor(limit: number): number {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((factor) => factor * power <= limit) ?? 1);
}

const hexByte = (byte: number): string => byte.toString(16).padStart(2, "0");
export const toHex = (color: Color): string => `#${color.map((part) => hexByte(Math.round(255 * part))).join("")}`;
export const fromHex = (hex: string): Color =>
  [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255) as Color;

export const capitalized = (words: string): string => words.charAt(0).toUpperCase() + words.slice(1);
export const pluralized = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

const TITLES: Record<string, string> = {
  mip: "MIP",
  minip: "MinIP",
  iso: "Isosurface",
  "3d": "3D",
  auto: "Automatic",
  gray: "Grey",
  "mr-brain": "MR brain",
  "mr-angiography": "MR angiography",
  pet: "PET",
};
/** The display title for the name of a mode, pane or preset. */
export const titleOf = (name: string): string => TITLES[name] ?? capitalized(name.replace("-", " "));
