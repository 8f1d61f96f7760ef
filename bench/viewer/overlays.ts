// Makes a label map and a PET for any scan, with the four organs of `lamina-bench render`.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LAMINA } from "../../tests/viewer/driver";

const PET_STRIDE = 4;
// In a scan of 512 x 512 x 500 voxels.
const ORGAN_RADIUS = 45;
const ORGANS = [
  [170, 250, 150],
  [340, 250, 150],
  [256, 220, 300],
  [200, 300, 400],
];

const organAt = (x: number, y: number, z: number): number =>
  1 + ORGANS.findIndex(([a, b, c]) => (x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2 < ORGAN_RADIUS ** 2);

/** The whole body takes up a little, as it does in a real PET. */
const uptakeAt = (x: number, y: number, z: number): number =>
  30 * organAt(x, y, z) + ((x - 256) ** 2 + 1.4 * (y - 256) ** 2 < 230 ** 2 ? 5 : 0);

/** Writes the two as NRRD files in `folder`, and returns their paths. */
export function writeOverlays(scan: string, folder: string): { labels: string; pet: string } {
  const copy = join(folder, "scan.nrrd");
  execFileSync(LAMINA, ["convert", scan, copy]);
  const header = readFileSync(copy).toString("latin1", 0, 4096);
  const field = (name: string): string => new RegExp(`^${name}: (.*)$`, "m").exec(header)![1];

  function write(name: string, stride: number, valueAt: typeof organAt): string {
    const [width, height, depth] = field("sizes")
      .split(" ")
      .map((size) => Math.ceil(Number(size) / stride));
    const voxels = new Uint8Array(width * height * depth).map((_, i) =>
      valueAt(
        ((i % width) * 512) / width,
        ((Math.floor(i / width) % height) * 512) / height,
        (Math.floor(i / width / height) * 500) / depth,
      ),
    );
    const lines = [
      "NRRD0004\ntype: uchar\ndimension: 3\nencoding: raw",
      `sizes: ${width} ${height} ${depth}`,
      `space: ${field("space")}`,
      `space directions: ${field("space directions").replace(/[^(), ]+/g, (step) => String(stride * Number(step)))}`,
      `space origin: ${field("space origin")}`,
    ];
    writeFileSync(join(folder, name), Buffer.concat([Buffer.from(`${lines.join("\n")}\n\n`), voxels]));
    return join(folder, name);
  }
  return { labels: write("labels.nrrd", 1, organAt), pet: write("pet.nrrd", PET_STRIDE, uptakeAt) };
}
