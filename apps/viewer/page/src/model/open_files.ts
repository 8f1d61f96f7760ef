// Opens files from drag-and-drop or a file dialog: a scan, a session or a transfer function.
import { request } from "../server/connection";
import { allSeries, inputs, refreshInputs, seriesById } from "../server/library";
import { upload, type NamedFile } from "../server/upload";
import { pluralized } from "./format";
import { matchSeries } from "./identity";
import { canRemove, relist, removeSeries, showAsLabels, showSeries } from "./layout";
import { runJob, showNote, type ReportProgress } from "./notices";
import { applyFunction } from "./presets";
import { restoreSession } from "./session";
import { MAX_SESSION_BYTES, isSession, readWorkspace } from "./session_format";
import { current, stateOf, type SeriesState } from "./series_state";
import { isReady, series } from "./state";
import { scansIn } from "./views";
import { randomName, workspace } from "./workspace";

const MAX_FILES = 1_000_000;

async function openText(file: File): Promise<void> {
  if (file.size > MAX_SESSION_BYTES) throw new Error(`${file.name} is past the limit of 4 MiB`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const text = new TextDecoder(bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8").decode(bytes);
  if (isSession(text)) return restoreSession(readWorkspace(text));
  if (!isReady.value) throw new Error("a transfer function needs a scan to be open");
  const { result } = await request("read_look", { text, is_vp: /\.vp$/i.test(file.name) });
  applyFunction(result);
}

/** A mask in a plain NIfTI or NRRD file does not say that it is one, so it opens as a series and the user is asked. */
async function offerAsLabels(dropped: SeriesState, scan: SeriesState): Promise<void> {
  const { modality, histogram } = dropped.details.value;
  const isMostlyZero = histogram.low === 0 && 2 * histogram.counts[0] > histogram.counts.reduce((a, b) => a + b);
  // This spares most scans a second load, as a label map.
  if (modality !== "" || !isMostlyZero) return;
  const reply = await request("labels", { series: dropped.choice(0), scan: scan.choice(0) }).catch(() => undefined);
  if (!reply || reply.result.looks_like_scan || reply.result.count === 0 || current.value !== dropped) return;
  showNote("This looks like a label map, which can lie over the scan that was shown before.", true, {
    label: "Show as labels",
    run: () => {
      showSeries(scan.id);
      showAsLabels(dropped.id);
    },
  });
}

async function openScan(files: NamedFile[], signal: AbortSignal, report: ReportProgress): Promise<void> {
  const drop = randomName();
  const tops = new Set(files.map(({ path }) => path.split("/")[0]));
  try {
    await upload(drop, files, signal, (fraction) => report(fraction, `Sending ${pluralized(files.length, "file")}`));
  } catch (error) {
    request("abandon_drop", { drop }).catch(() => undefined);
    throw error;
  }
  report(null, "Reading headers");
  const name = tops.size === 1 ? [...tops][0] : pluralized(files.length, "file");
  // Read before the request, because the new series may be listed before the reply arrives.
  const missing = (): number => scansIn(workspace.value).filter((one) => !seriesById(one)).length;
  const [missingBefore, known] = [missing(), allSeries.value.map((one) => one.id)];
  const { result: id } = await request("open_drop", { drop, name }, { signal, onProgress: report });
  await refreshInputs();
  relist(inputs.value.find((input) => input.series.some((one) => one.id === id))?.series.map((one) => one.id) ?? []);
  await matchSeries();
  // A session may have been waiting for just these files.
  if (missing() < missingBefore) return;
  const { is_labels, is_contours } = seriesById(id) ?? {};
  if (is_contours || (is_labels && isReady.value && series.value?.live_version === null && series.value.id !== id))
    return showAsLabels(id);
  // Damage may show only in the voxels, so the open scan stays on the screen until they have been read.
  report(null, "Loading");
  const state = stateOf(id);
  const stopReporting = state.query.progress.subscribe((fraction) => report(fraction));
  try {
    await state.load(signal);
  } catch (error) {
    if (!signal.aborted && !known.includes(id) && canRemove(id)) removeSeries(id);
    throw error;
  } finally {
    stopReporting();
  }
  const before = current.value;
  showSeries(id);
  if (before !== state && before.isReady.value) void offerAsLabels(state, before);
}

function openFiles(list: () => Promise<NamedFile[]> | NamedFile[]): Promise<void> {
  return runJob("Opening", "That could not be opened.", async (signal, report) => {
    const files = await list();
    if (files.length === 0) throw new Error("it holds no files");
    if (files.length > MAX_FILES) throw new Error(`it holds more than the limit of ${pluralized(MAX_FILES, "file")}`);
    if (files.length === 1 && /\.(json|vp)$/i.test(files[0].path)) return openText(files[0].file);
    await openScan(files, signal, report);
    const session = files.find(({ path }) => /^[^/]*\.lamina.*\.json$/i.test(path));
    if (session) await openText(session.file);
  });
}

async function filesUnder(entry: FileSystemEntry, files: NamedFile[]): Promise<void> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    files.push({ path: entry.fullPath.slice(1), file });
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  while (files.length <= MAX_FILES) {
    // `readEntries` returns at most a hundred entries at a time.
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (some.length === 0) return;
    await Promise.all(some.map((one) => filesUnder(one, files)));
  }
}

export function openDrop(transfer: DataTransfer): Promise<void> {
  // The items are gone once the event has been handled.
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  return openFiles(async () => {
    const files: NamedFile[] = [];
    for (const { entry, file } of items) {
      if (entry) await filesUnder(entry, files);
      else if (file) files.push({ path: file.name, file });
    }
    return files;
  });
}

export function chooseFiles(kind: "files" | "folder" | "text"): void {
  const input = document.createElement("input");
  input.type = "file";
  input.multiple = kind === "files";
  input.webkitdirectory = kind === "folder";
  if (kind === "text") input.accept = ".json,.vp";
  input.onchange = () =>
    void openFiles(() =>
      [...(input.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file })),
    );
  input.click();
}
