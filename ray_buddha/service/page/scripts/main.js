// Takes photos in, asks about a few at a time, and keeps the page up to date.

import { answerView } from "./answer.js";
import { downloadCsv } from "./csv.js";
import { byId, html, redraw } from "./dom.js";
import { currentModel } from "./model.js";
import { Statue } from "./statue.js";
import { summaryView } from "./summary.js";
import { counted } from "./wording.js";

// A browser opens six connections to a server, and thumbnails need some.
const AT_ONCE = 3;
const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const buttons = new Map();
const queue = [];
let asking = 0;
let shown = null;

function add(files) {
  if (!files.length) return;
  const groups = byId("together").checked ? [files] : files.map((file) => [file]);
  const added = groups.map((group) => new Statue(group, update));
  for (const statue of added) {
    const button = html("button", { tabindex: -1, onclick: () => show(statue) }, summaryView(statue));
    buttons.set(statue, button);
    byId("statues").append(html("li", {}, button));
  }
  queue.push(...added);
  show(added[0]);
  buttons.get(shown).scrollIntoView({ block: "nearest" });
  askNext();
}

function askNext() {
  while (asking < AT_ONCE && queue.length) {
    asking += 1;
    queue.shift().ask().finally(() => {
      asking -= 1;
      askNext();
    });
  }
}

function show(statue) {
  // The list is one stop for the Tab key, however long it is. The arrows move within it.
  if (shown) Object.assign(buttons.get(shown), { ariaCurrent: null, tabIndex: -1 });
  Object.assign(buttons.get(statue), { ariaCurrent: "true", tabIndex: 0 });
  shown = statue;
  update(statue);
}

function showNeighbour(event) {
  const statues = [...buttons.keys()];
  const neighbour = statues[statues.indexOf(shown) + ARROWS[event.key]];
  if (!neighbour) return;
  event.preventDefault();
  show(neighbour);
  buttons.get(neighbour).focus();
}

function update(statue) {
  if (!buttons.has(statue)) return;
  redraw(buttons.get(statue), summaryView(statue));
  showProgress();
  if (statue !== shown) return;
  redraw(byId("answer"), answerView(statue));
  const lacksPicture = statue.answer && !statue.picture;
  if (lacksPicture && !statue.awaited && !statue.error) statue.ask({ evidence: true });
}

function showProgress() {
  const statues = [...buttons.keys()];
  const waiting = statues.filter((statue) => statue.awaited === "answer").length;
  const failed = statues.filter((statue) => statue.error && !statue.answer).length;
  const total = counted(statues.length, "statue");
  byId("progress").textContent = waiting
    ? `${statues.length - waiting} of ${total} done…`
    : total + (failed ? `, ${failed} with no answer` : "");
  byId("download").disabled = waiting > 0;
  byId("results").hidden = !statues.length;
  byId("statues").hidden = statues.length < 2;
  document.body.classList.toggle("working", statues.length > 0);
}

function clear() {
  for (const statue of buttons.keys()) statue.release();
  buttons.clear();
  queue.length = 0;
  shown = null;
  redraw(byId("statues"), []);
  redraw(byId("answer"), []);
  showProgress();
  byId("photos").focus();
}

function listen() {
  byId("photos").onchange = ({ target }) => {
    add([...target.files]);
    target.value = ""; // or the same file could not be chosen again
  };
  const dragging = (on) => document.body.classList.toggle("dragging", on);
  document.ondragover = (event) => {
    event.preventDefault();
    dragging(true);
  };
  document.ondragleave = () => dragging(false);
  document.ondrop = (event) => {
    event.preventDefault();
    dragging(false);
    add([...event.dataTransfer.files]);
  };
  document.onpaste = (event) => add([...event.clipboardData.files]);
  byId("statues").onkeydown = showNeighbour;
  byId("download").onclick = () => downloadCsv([...buttons.keys()]);
  byId("clear").onclick = clear;
}

try {
  await currentModel();
  listen();
  byId("intake").hidden = false;
} catch (error) {
  byId("trouble").textContent = `${error.message} Reload the page to try again.`;
  byId("trouble").hidden = false;
}
