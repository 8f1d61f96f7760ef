// Writes the tests' scans, whose every value follows from a formula.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const PATIENT = "Specimen^Q";
export const HOSTILE = '=1+1 <img src=x onerror="window.ran=1">';
export const BALL_RADIUS = 25;
/** A small ball at the patient's left, front and head. */
export const MARKER = [32, -26, 22];
export const RAMP = [8, 4, 6];

export const HELIX = { radius: 20, pitch: 40, tube: 4 };
export const helixAt = (z) =>
  [Math.cos, Math.sin].map((of) => HELIX.radius * of((2 * Math.PI * z) / HELIX.pitch)).concat(z);
/** A Gaussian hot spot. */
export const SPOT = { center: [-12, -10, 8], sigma: 8, peak: 1000 };
/** Where the anatomy of body.nrrd is in earlier.nrrd: turned by 10 degrees about z, and shifted by 20 mm. */
export const MISALIGNMENT = { radians: Math.PI / 18, shift: [12, 0, -16] };
export const ORGANS = [
  [[20, 10, 12], 9, 900],
  [[-24, -8, -14], 13, 400],
  [[4, -18, 26], 7, -600],
];

export const scan = (name) => join(process.env.LAMINA_VIEWER_SCANS, name);

// The edge of each is 0 HU, and runs evenly over 2 mm to either side.
function balls([x, y, z]) {
  const inside = Math.max(
    BALL_RADIUS - Math.hypot(x, y, z),
    7 - Math.hypot(x - MARKER[0], y - MARKER[1], z - MARKER[2]),
  );
  return Math.max(-1000, Math.min(1000, 500 * inside));
}

/** NaN if `b` lacks a coordinate of `a`, as the position in an empty status bar does. */
export const distance = (a, b) => Math.hypot(...a.map((x, axis) => x - b[axis]));
const edge = (inside) => Math.max(0, Math.min(1, inside / 4 + 0.5));

function helix(point) {
  if (Math.abs(Math.hypot(point[0], point[1]) - HELIX.radius) > 7) return -1000;
  const near = Array.from({ length: 141 }, (_, i) => distance(point, helixAt(point[2] + (i - 70) / 10)));
  return 2000 * edge(HELIX.tube - Math.min(...near)) - 1000;
}

const body = ([x, y, z]) =>
  ORGANS.reduce(
    (sum, [center, radius, value]) => sum + value * edge(radius - distance([x, y, z], center)),
    1000 * edge(40 * (1 - Math.hypot(x / 50, y / 36, z / 46))) - 1000,
  );

function earlierBody(point) {
  const [x, y, z] = point.map((part, axis) => part - MISALIGNMENT.shift[axis]);
  const [cos, sin] = [Math.cos(MISALIGNMENT.radians), Math.sin(MISALIGNMENT.radians)];
  return body([cos * x + sin * y, cos * y - sin * x, z]);
}

function element(tag, vr, value) {
  let bytes = typeof value === "number" ? Buffer.from(Uint16Array.of(value).buffer) : Buffer.from(value);
  if (bytes.length % 2) bytes = Buffer.concat([bytes, Buffer.from(vr === "UI" ? "\0" : " ")]);
  const isLong = vr === "OW" || vr === "SQ";
  const head = Buffer.alloc(isLong ? 12 : 8);
  head.writeUInt16LE(tag >>> 16);
  head.writeUInt16LE(tag & 0xffff, 2);
  head.write(vr, 4);
  if (isLong) head.writeUInt32LE(bytes.length, 8);
  else head.writeUInt16LE(bytes.length, 6);
  return Buffer.concat([head, bytes]);
}

const encoded = (elements) => Buffer.concat(elements.map((one) => element(...one)));
const dicomFile = (elements) => Buffer.concat([Buffer.alloc(128), Buffer.from("DICM"), encoded(elements)]);
const items = (...all) =>
  Buffer.concat(
    all.map(encoded).flatMap((item) => [Buffer.from(Uint32Array.of(0xe000fffe, item.length).buffer), item]),
  );

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

// With a gantry tilt of 16.26 degrees, pixels of 0.8 x 1.25 mm, and slices 1 mm apart below the middle and 1.6 above.
function writeTiltedSeries(folder, uid, description, reach, valueAt) {
  const [columns, rows, down] = [120, 80, [0, 0.96, -0.28]];
  for (let k = -reach; k <= reach / 1.6; k++) {
    const origin = [-47.6, -47.4, 13.825 + (k < 0 ? k : 1.6 * k)];
    const pixels = Int16Array.from({ length: columns * rows }, (_, i) => {
      const [x, y] = [0.8 * (i % columns), 1.25 * Math.floor(i / columns)];
      // The first columns are padding.
      if (x < 3) return -32768;
      return Math.round(valueAt([origin[0] + x, origin[1] + y * down[1], origin[2] + y * down[2]]));
    });
    const elements = [
      [0x00020002, "UI", "1.2.840.10008.5.1.4.1.1.2"],
      [0x00020010, "UI", "1.2.840.10008.1.2.1"],
      [0x00080018, "UI", `${uid}.${k + 1000}`],
      [0x00080060, "CS", "CT"],
      [0x0008103e, "LO", description],
      [0x00100010, "PN", PATIENT],
      [0x0020000e, "UI", uid],
      [0x00200011, "IS", `${uid.at(-1)}07`],
      [0x00200013, "IS", String(500 - k)],
      [0x00200032, "DS", origin.map((x) => x.toFixed(4)).join("\\")],
      [0x00200037, "DS", [1, 0, 0, ...down].join("\\")],
      [0x00280002, "US", 1],
      [0x00280004, "CS", "MONOCHROME2"],
      [0x00280010, "US", rows],
      [0x00280011, "US", columns],
      [0x00280030, "DS", "1.25\\0.8"],
      [0x00280100, "US", 16],
      [0x00280101, "US", 16],
      [0x00280102, "US", 15],
      [0x00280103, "US", 1],
      [0x00280120, "SS", 0x8000],
      [0x00281052, "DS", "0"],
      [0x00281053, "DS", "1"],
      [0x00281054, "LO", "HU"],
      [0x7fe00010, "OW", pixels.buffer],
    ];
    write(join(folder, `IM${k + 1000}`), dicomFile(elements));
  }
}

/** Two square prisms about the origin, one within the other, each on the slices from -10 to 10 mm. */
function writeContours(path) {
  const prisms = [
    ["Body", 30.5, "0\\0\\255"],
    ["Target", 10.5, "255\\0\\0"],
  ];
  const square = (half, z) => [-half, -half, z, half, -half, z, half, half, z, -half, half, z].join("\\");
  const contours = (half) =>
    Array.from({ length: 21 }, (_, i) => [
      [0x30060042, "CS", "CLOSED_PLANAR"],
      [0x30060046, "IS", "4"],
      [0x30060050, "DS", square(half, i - 10)],
    ]);
  const names = prisms.map(([name], i) => [
    [0x30060022, "IS", String(i + 1)],
    [0x30060026, "LO", name],
  ]);
  const shapes = prisms.map(([, half, color], i) => [
    [0x3006002a, "IS", color],
    [0x30060040, "SQ", items(...contours(half))],
    [0x30060084, "IS", String(i + 1)],
  ]);
  const elements = [
    [0x00020002, "UI", "1.2.840.10008.5.1.4.1.1.481.3"],
    [0x00020010, "UI", "1.2.840.10008.1.2.1"],
    [0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.481.3"],
    [0x00080060, "CS", "RTSTRUCT"],
    [0x30060020, "SQ", items(...names)],
    [0x30060039, "SQ", items(...shapes)],
  ];
  write(path, dicomFile(elements));
}

/** 60 Gy at the origin, and 1.5 Gy less with each millimetre from it, on a grid of 3 mm. */
function writeDose(path) {
  const at = (step) => 3 * (step % 31) - 45;
  const pixels = Uint16Array.from({ length: 31 ** 3 }, (_, i) =>
    Math.max(0, Math.round(60_000 - 1500 * Math.hypot(at(i), at(Math.floor(i / 31)), at(Math.floor(i / 961))))),
  );
  const elements = [
    [0x00020002, "UI", "1.2.840.10008.5.1.4.1.1.481.2"],
    [0x00020010, "UI", "1.2.840.10008.1.2.1"],
    [0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.481.2"],
    [0x00080018, "UI", "2.25.9.1"],
    [0x00080060, "CS", "RTDOSE"],
    [0x0008103e, "LO", "Plan"],
    [0x0020000e, "UI", "2.25.9"],
    [0x00200032, "DS", "-45\\-45\\-45"],
    [0x00200037, "DS", "1\\0\\0\\0\\1\\0"],
    [0x00280002, "US", 1],
    [0x00280004, "CS", "MONOCHROME2"],
    [0x00280008, "IS", "31"],
    [0x00280010, "US", 31],
    [0x00280011, "US", 31],
    [0x00280030, "DS", "3\\3"],
    [0x00280100, "US", 16],
    [0x00280101, "US", 16],
    [0x00280102, "US", 15],
    [0x00280103, "US", 0],
    [0x30040002, "CS", "GY"],
    [0x3004000c, "DS", Array.from({ length: 31 }, (_, i) => 3 * i).join("\\")],
    [0x3004000e, "DS", "0.001"],
    [0x7fe00010, "OW", pixels.buffer],
  ];
  write(path, dicomFile(elements));
}

/** With cubic voxels about the origin. A fourth size is the number of frames. */
export function nrrd(sizes, valueAt, spacing = 1) {
  const [width, height, depth, frames = 1] = sizes;
  const origin = [width, height, depth].map((size) => (-(size - 1) / 2) * spacing);
  const voxels = Int16Array.from({ length: width * height * depth * frames }, (_, i) => {
    const index = [i % width, Math.floor(i / width) % height, Math.floor(i / width / height) % depth];
    return Math.round(
      valueAt(
        index.map((step, axis) => origin[axis] + step * spacing),
        Math.floor(i / width / height / depth),
      ),
    );
  });
  const header = `NRRD0004
type: short
dimension: ${sizes.length}
sizes: ${sizes.join(" ")}
kinds: domain domain domain${frames > 1 ? " list" : ""}
space: LPS
space directions: (${spacing},0,0) (0,${spacing},0) (0,0,${spacing})${frames > 1 ? " none" : ""}
space origin: (${origin.join(",")})
encoding: raw
endian: little

`;
  return Buffer.concat([Buffer.from(header), Buffer.from(voxels.buffer)]);
}

/** Writes one uncompressed chunk for each level and frame. `valueAt` takes the level, time, channel, row and column. */
function writeStore(name, shapes, channels, valueAt) {
  const json = (path, content) =>
    write(scan(`${name}/${path}zarr.json`), JSON.stringify({ zarr_format: 3, ...content }));
  const axes = [..."tczyx"].map((axis, i) => ({
    name: axis,
    type: ["time", "channel"][i] ?? "space",
    unit: i < 2 ? null : "micrometer",
  }));
  const datasets = shapes.map((shape, level) => {
    const [times, count, depth, height, width] = shape;
    json(`${level}/`, {
      node_type: "array",
      shape,
      data_type: "uint8",
      chunk_grid: { name: "regular", configuration: { chunk_shape: [1, 1, depth, height, width] } },
      chunk_key_encoding: "default",
      fill_value: 0,
      codecs: ["bytes"],
    });
    for (let frame = 0; frame < times * count; frame++) {
      const [t, c] = [Math.floor(frame / count), frame % count];
      const voxels = Uint8Array.from({ length: depth * height * width }, (_, i) =>
        valueAt(level, t, c, Math.floor(i / width) % height, i % width),
      );
      write(scan(`${name}/${level}/c/${t}/${c}/0/0/0`), voxels);
    }
    const scale = shape.map((size, i) => shapes[0][i] / size);
    return { path: String(level), coordinateTransformations: [{ type: "scale", scale }] };
  });
  const omero = { channels: channels.map(([label, color, end]) => ({ label, color, window: { start: 0, end } })) };
  json("", { node_type: "group", attributes: { ome: { version: "0.5", multiscales: [{ axes, datasets }], omero } } });
}

const writeNrrd = (name, ...args) => write(scan(name), nrrd(...args));

export default function writeScans() {
  const folder = (process.env.LAMINA_VIEWER_SCANS = mkdtempSync(join(tmpdir(), "lamina-scans-")));
  writeTiltedSeries(scan("cd/a"), "2.25.1", "Ramp", 48, (point) => point.reduce((sum, x, i) => sum + x * RAMP[i], 100));
  writeTiltedSeries(scan("cd/b"), "2.25.2", HOSTILE, 40, balls);
  write(scan("cd/<b>notes.txt"), "not an image");
  execFileSync("python3", ["-m", "zipfile", "-c", "cd.zip", "cd"], { cwd: folder });
  writeNrrd("balls.nrrd", [97, 97, 97], balls);
  write(
    scan("bare.nrrd"),
    `NRRD0004\ntype: uchar\ndimension: 3\nsizes: 40 40 40\nencoding: raw\n\n${"az".repeat(32000)}`,
  );
  writeNrrd("labels.nrrd", [48, 48, 48], ([x, y, z]) => (Math.hypot(x, y, z) > 20 ? 0 : x > 0 ? 1 : 5), 2);
  writeNrrd("pet.nrrd", [24, 24, 24], ([x, y]) => (x < -28 && y > 28 ? 900 : 0), 4);
  writeNrrd(
    "spot.nrrd",
    [47, 47, 47],
    (point) => SPOT.peak * Math.exp(-((distance(point, SPOT.center) / SPOT.sigma) ** 2) / 2),
    2,
  );
  writeNrrd("helix.nrrd", [97, 97, 97], helix);
  writeNrrd("body.nrrd", [73, 73, 73], body, 2);
  writeNrrd("earlier.nrrd", [73, 73, 73], earlierBody, 2);
  writeContours(scan("contours.dcm"));
  writeDose(scan("dose.dcm"));
  writeNrrd("table.nrrd", [70, 70, 40], ([x, y]) => (Math.hypot(x, y) < 40 ? 60 : y > 56 && y < 60 ? 400 : -1000), 2);
  writeNrrd("time.nrrd", [9, 9, 9, 4], ([x], frame) => (x === -4 ? 0 : x === 4 ? 255 : 50 * (frame + 1)));
  writeNrrd("long.nrrd", [16, 16, 3000], ([, , z]) => z + 1499.5);
  writeStore(
    "cells.ome.zarr",
    [[2, 2, 5, 40, 40]],
    [
      ["DAPI", "FF0000", 100],
      ["GFP", "00FF00", 200],
    ],
    (level, t, c, y, x) => ((c === 0 ? x : y) < 20 ? 100 / (c + 1) / (t + 1) : 0),
  );
  writeStore(
    "panel.ome.zarr",
    [[1, 12, 2, 8, 8]],
    Array.from({ length: 12 }, (_, c) => [`CD${c + 1}`, c === 9 ? "00FF00" : "FF0000", 200]),
    (level, t, c) => (c === 9 ? 100 : 10),
  );
  writeStore(
    "stripes.ome.zarr",
    [
      [1, 1, 4, 2048, 2048],
      [1, 1, 1, 512, 512],
    ],
    [["", "FFFFFF", 200]],
    (level, t, c, y, x) => (level === 0 ? 100 * (x & 2) : 100),
  );
  return () => rmSync(folder, { recursive: true });
}
