// The photo, and the choice among its faces.

import { html, svg } from "./dom.js";

export function pictureOf(statue, attributes) {
  const { picture } = statue;
  return picture && html("img", { ...attributes, src: picture, onerror: () => statue.cannotBeDrawn() });
}

export function photoView(statue) {
  const picture = pictureOf(statue, { alt: "Your photo" });
  const faces = statue.layout?.faces ?? [];
  const notes = [
    statue.files.length > 1 && `One answer for ${statue.files.length} photos. This is the first.`,
    statue.layout && !faces.length && "No face was found in this photo.",
  ];
  return html("div", { class: "photo" },
    html("div", { class: "mount" }, picture, picture && faces.length > 0 && faceBoxes(statue)),
    notes.map((note) => note && html("p", { class: "quiet" }, note)),
    faces.length > 0 && faceChoice(statue));
}

const chosenFace = (statue) => statue.face || "1";

function faceBoxes(statue) {
  const { faces, width, height } = statue.layout;
  const boxes = faces.map(([x, y, width, height], place) => {
    const face = `${place + 1}`;
    const state = face === chosenFace(statue) && "chosen";
    return svg("rect", { x, y, width, height, class: state, onclick: () => statue.ask({ face }) });
  });
  return svg("svg", { class: "boxes", viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, boxes);
}

function faceChoice(statue) {
  const { faces, width, height } = statue.layout;
  const option = (face, words, box) =>
    html("label", {},
      html("input", {
        type: "radio", name: "face", id: `face-${face}`, class: "unseen",
        checked: face === chosenFace(statue), onchange: () => statue.ask({ face }),
      }),
      svg("svg", { viewBox: box.join(" "), "aria-hidden": "true" },
        svg("image", { href: statue.picture, width, height, preserveAspectRatio: "none" })),
      words);
  return html("fieldset", { class: "faces" },
    html("legend", { class: "eyebrow" }, "Face to use"),
    faces.map((box, place) => option(`${place + 1}`, `Face ${place + 1}`, withMargin(box))),
    option("none", "No face", [0, 0, width, height]));
}

function withMargin([x, y, width, height]) {
  const side = 1.6 * Math.max(width, height);
  return [x + (width - side) / 2, y + (height - side) / 2, side, side];
}
