// The DICOM attributes of the slice at the crosshair, with a search.
import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { dialog } from "../../input/keys";
import { capitalized, pluralized } from "../../model/format";
import { slicesAlong } from "../../model/planes";
import { current } from "../../model/series_state";
import { details, frame, navigation } from "../../model/state";
import { dot } from "../../model/vec";
import { hidesPatient } from "../../model/workspace";
import { liveQuery } from "../../server/query";
import { SearchField, matcherFor } from "../controls";
import { Dialog } from "./Dialog";

// An enhanced file has a sequence for each of its frames, and so tens of thousands of attributes.
const MAX_ROWS = 1000;

const { reply } = liveQuery("attributes", () => {
  if (dialog.value !== "attributes" || hidesPatient.value) return null;
  const { geometry } = details.value;
  const slice = slicesAlong(geometry, geometry.normal).nearest(dot(navigation.value.crosshair_mm, geometry.normal));
  return { series: current.value.choice(frame.value), slice };
});

export function Attributes(): JSX.Element {
  const search = useSignal("");
  if (hidesPatient.value) {
    return (
      <Dialog title="DICOM attributes">
        <p>They name the patient. Show patient details to read them.</p>
      </Dialog>
    );
  }
  const { params, result, error } = reply.value ?? {};
  const matches = matcherFor(search.value);
  // People write a tag with or without its brackets and comma, and a name with or without its spaces.
  const found = result?.filter(({ tag, name, value }) =>
    matches(`${tag} ${tag.replace(/\W/g, "")} ${name} ${name.replace(/'s|\W/g, "")} ${value}`),
  );
  return (
    <Dialog title={`DICOM attributes${params ? ` of slice ${params.slice + 1}` : ""}`}>
      <div class="attributes">
        <SearchField
          label="Search names, tags and values"
          value={search.value}
          autofocus
          onChange={(text) => (search.value = text)}
        />
        <div tabIndex={0}>
          <table>
            {found?.slice(0, MAX_ROWS).map(({ tag, name, value, depth }, i) => (
              <tr key={i}>
                <td style={{ paddingLeft: `${search.value ? 0 : 12 * Math.min(depth, 8)}px` }}>{tag}</td>
                <th scope="row">{name}</th>
                <td>{value}</td>
              </tr>
            ))}
          </table>
          {error !== undefined && <p role="alert">{capitalized(error)}</p>}
          {found?.length === 0 && <p class="hint">No attribute matches.</p>}
          {found && found.length > MAX_ROWS && (
            <p class="hint">And {pluralized(found.length - MAX_ROWS, "more attribute")}; search to find them.</p>
          )}
        </div>
      </div>
    </Dialog>
  );
}
