// Line icons on a 16 by 16 grid.

import { svg } from "../dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  search: `${circle(7, 7, 4.5)}M10.5 10.5 14 14`,
  clock: `${circle(8, 8, 6)}M8 4.8V8l2.2 1.6`,
  rules: `M2 4.5h6M12 4.5h2M2 11.5h2M8 11.5h6${circle(10, 4.5, 2)}${circle(6, 11.5, 2)}`,
  concepts: `${circle(8, 4, 2.2)}${circle(3.8, 11.5, 2.2)}${circle(12.2, 11.5, 2.2)}`,
  chat: "M3.5 2.5h9A1.5 1.5 0 0 1 14 4v6a1.5 1.5 0 0 1-1.5 1.5H7L4 14v-2.5h-.5A1.5 1.5 0 0 1 2 10V4a1.5 1.5 0 0 1 1.5-1.5z",
  collections: "M8 2l6 3-6 3-6-3zM2 8.2l6 3 6-3M2 11.3l6 3 6-3",
  key: `${circle(5, 11, 2.8)}M7 9l6.5-6.5M11.5 4.5l2 2`,
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  cross: "M4 4l8 8M12 4l-8 8",
  check: "M3 8.5l3.2 3.2L13 5",
  plus: "M8 3v10M3 8h10",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3.2v9.6L12.5 8z",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H7",
  upload: "M8 10.5v-8M5 5.5l3-3 3 3M2.5 10.5v3h11v-3",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  alert: `${circle(8, 8, 6)}M8 5v3.5M8 11v.01`,
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
