// Reads the text of a session, of any format version.
import * as v from "valibot";
import { workspaceSchema, type Workspace } from "./schema";

export const MAX_SESSION_BYTES = 4 << 20;
export const FORMAT = "lamina-session";
export const FORMAT_VERSION = 3;

export const isSession = (text: string): boolean => text.includes(`"${FORMAT}"`);

function parsed(text: string): { format_version?: unknown } | null {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, "")) as object | null;
  } catch {
    throw new Error("the session is cut short or damaged, and is no valid JSON; copy or save it again");
  }
}

/** Throws an error that names the cause if the text is no valid session. */
export function readWorkspace(text: string): Workspace {
  const session = parsed(text);
  const version = session?.format_version;
  if (typeof version === "number" && version > FORMAT_VERSION) {
    throw new Error(
      `it has format_version ${version}, and this Lamina reads up to ${FORMAT_VERSION}; use a later release`,
    );
  }
  const checked = v.safeParse(
    v.object({ format_version: v.picklist([1, 2, FORMAT_VERSION]), workspace: workspaceSchema }),
    session,
  );
  if (!checked.success)
    throw new Error(`${v.getDotPath(checked.issues[0]) ?? "its content"}: ${checked.issues[0].message}`);
  const { format_version, workspace } = checked.output;
  for (const view of Object.values(workspace.views)) {
    view.settings = {
      // Format 1 shows one frame at a time, and its defaults were those of any other scan.
      ...(format_version < 2 && { channels: null, mode: "composite", orthographic: false }),
      // Before format 3, lassos spared the overlays.
      ...(format_version < 3 && view.settings.lassos?.length && { lassos_cut_labels: false, lassos_cut_fused: false }),
      ...view.settings,
    };
  }
  return workspace;
}
