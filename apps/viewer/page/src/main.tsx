// The page's entry point: connects to the server, restores the workspace, and mounts the UI.
import { render } from "preact";
import { attachKeys } from "./input/keys";
import { startCurves } from "./model/curve";
import { streamOf } from "./model/frame_stream";
import { startKeeping } from "./model/kept_work";
import { startLinks } from "./model/links";
import { startWorkspace } from "./model/session";
import { SLOTS } from "./model/slots";
import { connect } from "./server/connection";
import { openLibrary } from "./server/library";
import { App } from "./ui/App";
import "./ui/base.css";
import "./ui/layout.css";
import "./ui/panes/panes.css";
import "./ui/panels/panels.css";

connect();
void openLibrary().then(({ start }) => {
  startWorkspace(start);
  startKeeping();
  startLinks();
  startCurves();
  render(<App />, document.body);
  attachKeys();
  for (const slot of SLOTS) streamOf(slot).start();
});
