// All that is shown of one statue.

import { html, percent } from "./dom.js";
import { evidenceView } from "./evidence.js";
import { parallelsView } from "./parallels.js";
import { photoView } from "./photo.js";
import { timelineView } from "./timeline.js";
import { chance, className, isUnsure, span, standing, year } from "./wording.js";

export function answerView(statue) {
  const { answer } = statue;
  const trusted = answer && !answer.unfamiliar;
  return [
    html("h2", {}, statue.name),
    photoView(statue),
    html("div", { class: "findings" }, trusted ? findings(answer) : noFindings(statue)),
    trusted && answer.parallels.length > 0 && parallelsView(answer),
    trusted && evidenceView(statue),
  ];
}

function findings(answer) {
  return [
    answer.learned && html("p", { class: "notice" }, standing(answer)),
    answer.year !== null && dateView(answer),
    answer.label !== null && classView(answer),
  ];
}

function noFindings(statue) {
  const { answer, error } = statue;
  if (answer) {
    const advice = "If it is a statue, try a photo from the front, with the whole figure in view.";
    return verdict("Unfamiliar", html("p", {}, standing(answer)), html("p", { class: "quiet" }, advice));
  }
  if (!error) return html("p", { class: "waiting" }, "Looking…");
  const again = html("button", { id: "again", onclick: () => statue.ask() }, "Try again");
  return verdict("No answer", html("p", { class: "alarm" }, error), again);
}

const verdict = (title, ...rest) =>
  html("section", { class: "verdict" }, html("h3", { class: "headline" }, title), ...rest);

function dateView(answer) {
  const periods = [...new Set([answer.periods[0], answer.periods.at(-1)])].join(" to ");
  const range = answer.calibrated ? "90% range" : "Uncalibrated range, set by too few statues";
  return html("section", { class: "date" },
    html("h3", { class: "eyebrow" }, "Made"),
    html("p", { class: "headline" }, span(answer.year_from, answer.year_to), " ", html("small", {}, periods)),
    html("p", { class: "quiet" }, `${range}. As likely before ${year(answer.year)} as after.`),
    timelineView(answer));
}

function classView(answer) {
  const rows = [answer, ...answer.runners_up].map(({ label, probability }) =>
    html("li", {},
      html("span", {}, label),
      html("span", { class: "bar" }, html("span", { style: { width: percent(probability) } })),
      html("span", {}, chance(probability))));
  return html("section", { class: "class" },
    html("div", {},
      html("h3", { class: "eyebrow" }, isUnsure(answer) ? "Best guess" : "Shows"),
      html("p", { class: "headline" }, className(answer))),
    html("ol", { class: "chances", "aria-label": "Chances" }, rows));
}
