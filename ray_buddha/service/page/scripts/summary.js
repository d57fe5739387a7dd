// A statue's entry in the list.

import { html } from "./dom.js";
import { pictureOf } from "./photo.js";
import { className, span } from "./wording.js";

export function summaryView(statue) {
  return [
    html("span", { class: "mount" }, pictureOf(statue, { alt: "", loading: "lazy" })),
    html("span", { class: "words" }, html("b", {}, statue.name), html("span", {}, gist(statue))),
  ];
}

function gist({ answer, error }) {
  if (!answer) return error ? "No answer" : "Waiting…";
  if (answer.unfamiliar) return "Unfamiliar";
  return [span(answer.year_from, answer.year_to), className(answer)].filter(Boolean).join(" · ");
}
