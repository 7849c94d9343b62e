// The query's move among its results.

import { h, svg } from "../dom.js";
import { percent } from "../format.js";

const [WIDTH, HEIGHT, MARGIN, DOT] = [460, 170, 20, 8.5];

/** `names` has a name for the documents that the page knows, and `tones` a colour for the marked ones. */
export function moveMap(map, names, tones = new Map()) {
  if (map.points.length < 2) return null;
  const all = [map.before, map.after, ...map.points.map((point) => point.at)];
  const [x, y] = [WIDTH, HEIGHT].map((room, axis) => {
    const values = all.map((at) => at[axis]);
    const [low, span] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
    return (at) => (span > 1e-3 ? MARGIN + ((at[axis] - low) / span) * (room - 2 * MARGIN) : room / 2);
  });
  const placed = (at, more = "") => ({ transform: `translate(${x(at)} ${y(at)}) ${more}` });
  const spots = apart(map.points.map(({ at }) => [x(at), y(at)]));
  const [dx, dy] = [x(map.after) - x(map.before), y(map.after) - y(map.before)];
  const length = Math.hypot(dx, dy);
  const moved = length > 0.5;

  const point = ({ id, after }, i) =>
    svg(
      `g.point.${after ? "hit" : "former"}.${tones.get(id) ?? ""}`,
      { transform: `translate(${spots[i].join(" ")})`, "data-id": id },
      svg("title", names.get(id) ?? id),
      svg("circle", { r: after ? DOT : 5 }),
      after && svg("text", after),
    );
  const arrow = svg("path.arrow", {
    ...placed(map.before, `rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`),
    d: `M7 0H${length - 11}m-6 -4.5l6 4.5l-6 4.5`,
  });
  const diamond = (kind, at) => svg(`path.query.${kind}`, { ...placed(at), d: "M0 -7.5 7.5 0 0 7.5 -7.5 0z" });
  const entered = map.points.filter((point) => point.after && !point.before).length;
  const described = moved ? `The query has moved, and ${entered} of its hits are new.` : "The query among its hits.";

  return h(
    "figure.map",
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": described },
      length > 26 && arrow,
      map.points.map(point),
      moved && diamond("old", map.before),
      diamond("new", map.after),
    ),
    h(
      "figcaption",
      h("span.new", "Query"),
      moved && h("span.old", "Where it was"),
      h("span.hit", "Hit"),
      map.points.some((point) => !point.after) && h("span.former", "Former hit"),
      h("span", `PCA, ${percent(map.shown)} of variance`),
    ),
  );
}

/** Nudge dots off each other, so that every number can be read. */
function apart(spots) {
  for (let round = 0; round < 8; round++) {
    spots.forEach((a, i) =>
      spots.slice(0, i).forEach((b) => {
        const push = Math.max(0, DOT - Math.hypot(a[0] - b[0], a[1] - b[1]) / 2);
        const angle = Math.atan2(a[1] - b[1], a[0] - b[0]);
        [Math.cos(angle), Math.sin(angle)].forEach((share, axis) => {
          a[axis] += push * share;
          b[axis] -= push * share;
        });
      }),
    );
  }
  return spots;
}
