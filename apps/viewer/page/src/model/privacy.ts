// Hides text that may identify a patient: DICOM fields, and the names of files and folders.
import { allSeries, seriesById } from "../server/library";
import type { Series } from "../server/protocol";
import { hidesPatient, scanIdOf } from "./workspace";

function titleOfScan(series: Series): string {
  // Other formats, and structure sets, are described by their file's name.
  const isFromHeader = (series.format === "DICOM" && !series.is_contours) || series.live_version !== null;
  const names = [series.patient.id, ...series.patient.name.split(/[\^= ]/)].filter((part) => part.length > 1);
  // A run of digits may be a date or an accession number.
  const isSafe =
    isFromHeader &&
    !/\d[\d./-]{4,}\d/.test(series.description) &&
    !names.some((part) => series.description.toLowerCase().includes(part.toLowerCase()));
  if (series.description !== "" && (isSafe || !hidesPatient.value)) return series.description;
  // "Series N" always means DICOM's own number.
  if (series.number !== null) return `Series ${series.number}`;
  return `Scan ${allSeries.value.findIndex(({ id }) => id === series.id) + 1} in the list`;
}

export function seriesTitle(id: string): string {
  const series = seriesById(scanIdOf(id));
  return !series ? "Not open" : titleOfScan(series) + (id === series.id ? "" : ", straightened");
}

/** A title that tells apart the series of one name, by their dates or else by their order in the list. */
export function distinctTitle(id: string): string {
  const [series, title] = [seriesById(scanIdOf(id)), seriesTitle(id)];
  const twins = allSeries.value.filter((one) => series && titleOfScan(one) === titleOfScan(series));
  if (!series || twins.length < 2) return title;
  const hasOwnDate = !hidesPatient.value && new Set(twins.map(dateOf)).size === twins.length && dateOf(series);
  return `${title} (${hasOwnDate || twins.indexOf(series) + 1})`;
}

const dateOf = ({ patient }: Series): string => patient.study_date.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");

export function patientLine(series: Series): string {
  const { patient } = series;
  const name = patient.name.split("=")[0].split("^").filter(Boolean).join(" ");
  return hidesPatient.value ? "" : [...new Set([name, patient.id, dateOf(series)])].filter(Boolean).join(" · ");
}

/** Replaces a message that may contain a file path, while patient details are hidden. */
export const redacted = (message: string, instead: string): string =>
  hidesPatient.value ? `${instead} Show patient details to read why.` : message;
