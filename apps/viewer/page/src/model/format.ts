// Formats numbers, units, colours and names for display.
import type { Color } from "./schema";

/** Rounds to `digits` significant digits, but never rounds the integer part. */
export function formatNumber(value: number, digits = 4): string {
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4)) return value.toExponential(digits - 1);
  return String(size >= 10 ** (digits - 1) ? Math.round(value) : Number(value.toPrecision(digits)));
}

export const withUnit = (value: number, unit: string, digits = 4): string =>
  `${formatNumber(value, digits)} ${unit}`.trim();
export const formatLength = (mm: number): string =>
  Math.abs(mm) < 0.5 && mm !== 0 ? withUnit(mm * 1e3, "µm") : withUnit(mm, "mm");
export const formatArea = (mm2: number): string => (mm2 < 0.01 ? withUnit(mm2 * 1e6, "µm²") : withUnit(mm2, "mm²"));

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
