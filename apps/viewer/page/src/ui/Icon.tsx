import type { JSX } from "preact";

// SVG paths on a 24 x 24 grid, stroked with round caps.
const PATHS = {
  logo: "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",
  open: "M3 6h6l2 2h10v11H3z",
  save: "M12 4v11M7 11l5 5 5-5M4 20h16",
  list: "M3 5h18v14H3zM9 5v14",
  panel: "M3 5h18v14H3zM15 5v14",
  window: "M12 4a8 8 0 100 16 8 8 0 000-16v16M12 8h6M12 12h8M12 16h6",
  crosshair: "M12 3v6M12 15v6M3 12h6M15 12h6",
  length: "M5 19L19 5M3 17l4 4M17 3l4 4",
  angle: "M16 5L4 19h17M9.5 13a8 8 0 013 6",
  ellipse: "M3 12a9 6.5 0 1018 0 9 6.5 0 00-18 0",
  lasso: "M8 15c-3-1-5-3-5-5 0-3 4-6 9-6s9 2 9 5-4 6-9 6H9c-3 0-3 3-1 3s2 2 0 3",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 010 10h-3",
  redo: "M16 5l4 4-4 4M20 9H10a5 5 0 000 10h3",
  shown: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zM9 12a3 3 0 106 0 3 3 0 00-6 0",
  hidden: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zM4 20L20 4",
  help: "M12 3a9 9 0 100 18 9 9 0 000-18M9.5 9.5a2.5 2.5 0 114 2c-1 .7-1.5 1-1.5 2M12 17v0",
  maximize: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  restore: "M4 4h16v16H4zM12 4v16M4 12h16",
  close: "M6 6l12 12M18 6L6 18",
  play: "M7 5l12 7-12 7z",
  pause: "M8 5v14M16 5v14",
  warning: "M12 4l9 16H3zM12 10v4M12 17v0",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
