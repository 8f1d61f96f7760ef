// The list of keys and pointer actions.
import type { JSX } from "preact";
import { BINDINGS } from "../../input/keys";
import { initialState } from "../../server/library";
import { Dialog } from "./Dialog";

const POINTER = [
  ["Drag", "Window and level on a slice, rotate in 3D; or the chosen tool"],
  ["Click", "Move the crosshair there, also from 3D"],
  ["Double-click", "Maximise the pane"],
  ["Middle or Shift+drag", "Pan"],
  ["Right drag", "Zoom"],
  ["Ctrl+drag", "Drag the crosshair; with a measuring tool, move a measurement"],
  ["Wheel", "Step slices; zoom in 3D or with Ctrl"],
  ["Crosshair's dots", "Turn it, for oblique planes"],
  ["Crosshair's squares", "Move one plane"],
  ["Two fingers", "Pan and zoom"],
];

export function Help(): JSX.Element {
  const table = (title: string, rows: string[][]): JSX.Element => (
    <table>
      <caption>{title}</caption>
      {rows.map(([what, description]) => (
        <tr key={what}>
          <th scope="row">{what}</th>
          <td>{description}</td>
        </tr>
      ))}
    </table>
  );
  return (
    <Dialog title="Keys and mouse">
      <div class="help">
        {table("Pointer", POINTER)}
        {table(
          "Keys",
          BINDINGS.map(({ keyLabel, description }) => [keyLabel, description]),
        )}
      </div>
      <p class="hint">
        Lamina {initialState.value?.version} is not a certified medical device, and is not for diagnosis.
      </p>
    </Dialog>
  );
}
