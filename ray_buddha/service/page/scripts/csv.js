// The results as a spreadsheet, with the columns of `ray-buddha predict --to`.

import { html } from "./dom.js";
import { chance, standing } from "./wording.js";

// What a spreadsheet program would run. A year before the common era is only a number.
const FORMULA = /^(?![+-]?\d*[.,]?\d*$)\s*[=+\-@＝＋－＠]/;

export function downloadCsv(statues) {
  const rows = statues.map(row);
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)];
  const text = lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("");
  // Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  html("a", { href, download: "ray-buddha.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function row({ name, answer, error, cautions }) {
  const trusted = answer && !answer.unfamiliar ? answer : {};
  return {
    image: name,
    face: answer?.face?.join(" "),
    predicted_year: trusted.year,
    predicted_year_from: trusted.year_from,
    predicted_year_to: trusted.year_to,
    predicted_periods: trusted.periods?.join(", "),
    predicted_label: trusted.label,
    predicted_probability: trusted.probability,
    predicted_runners_up: trusted.runners_up?.map((c) => `${c.label} ${chance(c.probability)}`).join("; "),
    unfamiliar: answer?.unfamiliar,
    learned: answer?.learned,
    out_of_fold: answer?.out_of_fold,
    parallels: trusted.parallels?.map((parallel) => parallel.object).join("; "),
    prediction_note: answer ? [standing(answer), ...cautions].join(" ").trim() : error,
    model: answer?.model,
  };
}

function cell(value) {
  // Where the list separator is a semicolon, Excel can split there even inside these quotes.
  const parts = `${value ?? ""}`.split(/(?<=[;\r\n])/);
  const text = parts.map((part) => (FORMULA.test(part) ? `'${part}` : part)).join("");
  return `"${text.replaceAll('"', '""')}"`;
}
