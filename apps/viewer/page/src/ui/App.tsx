// The root component: the page's layout, and its drag-and-drop target.
import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { dialog } from "../input/keys";
import { openDrop } from "../model/open_files";
import { current } from "../model/series_state";
import { gridOf, usedSlots, visibleSlots } from "../model/slots";
import { layout, panel, showsSeries } from "../model/workspace";
import { CompareBar } from "./CompareBar";
import { Attributes } from "./dialogs/Attributes";
import { Figure, Movie } from "./dialogs/Exports";
import { Help } from "./dialogs/Help";
import { Loading, Notices, Warnings } from "./Notices";
import { SidePanel } from "./panels/SidePanel";
import { Pane } from "./panes/Pane";
import { SeriesList } from "./SeriesList";
import { StatusBar, Timeline } from "./StatusBar";
import { Toolbar } from "./Toolbar";

const DIALOGS = { help: <Help />, figure: <Figure />, movie: <Movie />, attributes: <Attributes /> };

function Panes(): JSX.Element {
  const [columns, rows] = gridOf(visibleSlots.value.length);
  return (
    <div class="panes" data-columns={columns} data-rows={rows}>
      {usedSlots.value.map((slot) => (
        <Pane key={slot.index} slot={slot} />
      ))}
      {!layout.value && <Loading state={current.value} />}
    </div>
  );
}

export function App(): JSX.Element {
  const isDragging = useSignal(false);
  const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;
  function onDragOver(event: DragEvent): void {
    if (!hasFiles(event)) return;
    event.preventDefault();
    isDragging.value = true;
  }
  function onDrop(event: DragEvent): void {
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    isDragging.value = false;
    void openDrop(event.dataTransfer);
  }
  return (
    <div
      class="app"
      onDragEnter={onDragOver}
      onDragOver={onDragOver}
      onDragLeave={({ relatedTarget }) => (isDragging.value &&= relatedTarget !== null)}
      onDrop={onDrop}
    >
      <Toolbar />
      <div class="body">
        {showsSeries.value && <SeriesList />}
        <main>
          <Warnings />
          <CompareBar />
          <Panes />
          <Timeline />
          <Notices />
        </main>
        {panel.value && <SidePanel />}
      </div>
      <StatusBar />
      {dialog.value && DIALOGS[dialog.value]}
      {isDragging.value && (
        <div class="drop-zone">
          <p>Drop a folder, files, a zip or a session</p>
        </div>
      )}
    </div>
  );
}
