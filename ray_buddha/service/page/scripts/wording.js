// Years and shares as people write them, in the words of the report and the spreadsheet.

export const year = (value) => (value < 0 ? `${-value} BCE` : `${value}`);

export function span(first, last) {
  if (first === null || last === null) return "";
  if (first === last) return year(first);
  if (last < 0) return `${-first}–${year(last)}`;
  return `${year(first)}–${last}${first < 0 ? " CE" : ""}`;
}

/** A model's chance is never rounded to all or to none. */
export function chance(value) {
  if (value >= 0.995) return ">99%";
  return value <= 0.005 ? "<1%" : `${Math.round(100 * value)}%`;
}

/** The likeliest class may still be less likely than not. */
export const isUnsure = ({ probability }) => probability !== null && probability < 0.5;
export const className = (answer) => (isUnsure(answer) ? `${answer.label}?` : answer.label);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** What a reader must know of this one answer. */
export function standing(answer) {
  if (answer.unfamiliar) return "Unlike the model's collection, so no date or deity is given.";
  if (answer.out_of_fold) return "Learned in training. Answered out of fold, by a part that never saw it.";
  return answer.learned ? "Learned in training, so no answer can confirm the catalogue." : "";
}
