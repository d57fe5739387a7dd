// The most similar statues of the collection.

import { thumbnail } from "./api.js";
import { html } from "./dom.js";
import { span } from "./wording.js";

export function parallelsView({ model, parallels }) {
  return html("section", { class: "parallels" },
    html("h3", {}, "Parallels in the collection"),
    html("ol", {}, parallels.map((parallel, place) => parallelView(model, parallel, place + 1))));
}

function parallelView(model, { id, object, title, date, year_from, year_to, label }, number) {
  const mount = html("div", { class: "mount" });
  thumbnail(model, id).then(
    (src) => mount.append(html("img", { src, alt: "" })),
    () => mount.append("No picture"),
  );
  return html("li", {},
    mount,
    html("p", {}, html("b", { class: "number" }, `${number}`), html("b", {}, date || span(year_from, year_to) || "Undated")),
    title && html("p", {}, title),
    html("p", { class: "quiet" }, [label, object].filter(Boolean).join(" · ")));
}
