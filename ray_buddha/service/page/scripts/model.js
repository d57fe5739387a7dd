// The served model: its cautions, and what it can answer.

import { describeModel } from "./api.js";
import { byId, html, redraw } from "./dom.js";

const QUESTIONS = { dating: "When was it made?", recognition: "Whom does it show?" };
let served = null;

/** The model can change while the page is open, which an answer's `identity` reveals. */
export async function currentModel(identity) {
  if (!served || (identity && identity !== served.model)) {
    served = await describeModel();
    show(served);
  }
  return served;
}

function show({ model, created, tasks, classes, cautions }) {
  if (tasks.length === 1) byId("question").textContent = QUESTIONS[tasks[0]];
  byId("cautions").hidden = !cautions.length;
  redraw(byId("cautions").querySelector("ul"), cautions.map((caution) => html("li", {}, caution)));
  const day = new Date(created).toLocaleDateString("en-GB", { dateStyle: "long" });
  redraw(byId("about"), [
    html("p", {}, `Model ${model}, trained on ${day}. The server keeps no photo.`),
    classes.length &&
      html("details", {},
        html("summary", {}, `It knows ${classes.length} classes, and can name no other`),
        classes.join(", ")),
  ]);
}
