// The distribution over years, with the parallels' dates on the same axis.

import { html, percent, svg } from "./dom.js";
import { span, year } from "./wording.js";

const TICK_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 250, 500, 1000, 2000];
const MOST_TICKS = 7;

export function timelineView(answer) {
  const { first_year, step, chances } = answer.distribution;
  const points = chances.map((chance, bin) => [first_year + bin * step, chance]);
  const dated = answer.parallels
    .map((parallel, place) => ({ ...parallel, number: place + 1 }))
    .filter((parallel) => parallel.year_from !== null);
  const ends = [answer, ...dated].flatMap((range) => [range.year_from, range.year_to]);
  const first = Math.min(first_year, ...ends);
  const last = Math.max(points.at(-1)[0], ...ends);
  const at = (value) => (value - first) / (last - first);

  const description = `The chance of each year, mostly within ${span(answer.year_from, answer.year_to)}`;
  return html("div", { class: "timeline", role: "img", "aria-label": description },
    html("div", { class: "plot" },
      curve(points, at, answer),
      html("span", { class: "median", style: { left: percent(at(answer.year)) } }, year(answer.year))),
    html("div", { class: "axis" },
      ticks(first, last).map((tick) => html("span", { style: { left: percent(at(tick)) } }, year(tick)))),
    dated.length > 0 &&
      html("div", { class: "lanes" }, dated.map((parallel) => lane(parallel, at)), "Dates of the parallels"));
}

function curve(points, at, { year_from, year_to }) {
  const peak = Math.max(...points.map(([, chance]) => chance));
  const line = points.map(([middle, chance]) => `${at(middle)},${1 - chance / peak}`).join(" ");
  const area = `${at(points[0][0])},1 ${line} ${at(points.at(-1)[0])},1`;
  const range = svg("rect", { x: at(year_from), width: at(year_to) - at(year_from), height: 1 });
  return svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
    svg("clipPath", { id: "range" }, range),
    svg("polygon", { points: area, class: "tails" }),
    svg("polygon", { points: area, class: "within", "clip-path": "url(#range)" }),
    svg("polyline", { points: line }));
}

function ticks(first, last) {
  const step = TICK_STEPS.find((years) => (last - first) / years < MOST_TICKS) ?? last - first;
  const start = Math.ceil(first / step);
  const length = Math.floor(last / step) - start + 1;
  // There was no year 0.
  return Array.from({ length }, (_, place) => (start + place) * step || 1);
}

function lane({ number, year_from, year_to }, at) {
  const style = { left: percent(at(year_from)), width: percent(at(year_to) - at(year_from)) };
  return html("div", {}, html("span", { style }, html("b", { class: "number" }, `${number}`)));
}
