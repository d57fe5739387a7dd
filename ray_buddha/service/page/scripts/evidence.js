// What the answer rests on. It takes dozens of passes, so it comes only on request.

import { html, svg } from "./dom.js";
import { counted } from "./wording.js";

export function evidenceView(statue) {
  const { evidence } = statue.answer;
  return html("section", { class: "evidence" },
    html("h3", {}, "Evidence"),
    evidence ? figures(evidence) : offer(statue));
}

function offer(statue) {
  const busy = Boolean(statue.awaited);
  const onclick = () => busy || statue.ask({ evidence: true });
  return html("div", { class: "offer" },
    html("p", { class: "quiet" }, "See which parts of the photo the answer rests on."),
    html("button", { id: "evidence", "aria-disabled": `${busy}`, onclick }, busy ? "Looking…" : "Show the evidence"),
    statue.error && html("p", { class: "alarm", role: "alert" }, statue.error));
}

function figures({ photo, head, cells, date_map }) {
  const chosen = cells.map(([x, y, right, bottom]) =>
    svg("rect", { x, y, width: right - x, height: bottom - y, class: "cell" }));
  // It has the id of the button that it replaces, so that the keyboard keeps its place.
  return html("div", { id: "evidence", class: "figures", tabindex: -1 },
    date_map && dateMap(photo, date_map),
    cells.length > 0 && figure(photo, chosen, "Where it looked for the class", "The parts that it studied closely, beside the whole figure."),
    head && figure(head, [], "The head", "Turned upright and cropped, as the model sees it."));
}

function dateMap(photo, rows) {
  const most = Math.max(...rows.flat().map(Math.abs));
  if (!most) return figure(photo, [], "What decided the date", "Hiding any one part leaves the date as it is.");
  const [width, height] = [1 / rows[0].length, 1 / rows.length];
  // If hiding a part makes the date later, that part spoke for an earlier one.
  const marks = rows.flatMap((row, y) => row.map((move, x) => svg("rect", {
    x: x * width, y: y * height, width, height,
    class: move > 0 ? "earlier" : "later", "fill-opacity": (0.75 * Math.abs(move)) / most,
  })));
  return figure(photo, marks, "What decided the date",
    "Parts that speak for an ", html("span", { class: "earlier" }, "earlier"),
    " or a ", html("span", { class: "later" }, "later"),
    ` date. Hiding one moves it by up to ${counted(most, "year")}.`);
}

function figure(src, marks, title, ...caption) {
  return html("figure", {},
    html("div", { class: "overlaid" },
      html("img", { src, alt: "" }),
      svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, marks)),
    html("figcaption", {}, html("b", {}, title), html("p", { class: "quiet" }, caption)));
}
