// The totals, the legend and the methods paragraph, which follow the choices.

// The noun that may follow a count in the paragraph, and its plural ending.
const COUNTED_NOUN = /(?:( (?:\w+ )?(?:fix|outlier|position|date))(e?s))?/;
const paragraph = byId("methods").firstElementChild;

function totals() {
  const counts = tally(tracks);
  for (const { name, code } of data.verdicts) counts[`class ${name}`] = counts.byVerdict[code];
  const dates = review.choices.filter((choice) => isDate(choice) && trackOf(choice));
  counts.dates = new Set(dates.map(({ action, name }) => action + name)).size;
  return {
    ...counts,
    removed: counts.outlier,
    unusable: data.head.rows - counts.kept - counts.outlier,
  };
}

// The choices are still the run's own here.
const totalsOfTheRun = totals();
const methodsOfTheRun = paragraph.textContent;

/** Fill the blanks that live_methods.py left. */
function methodsFor(now, { counts: ofRun, blanks, parts }) {
  const names = Object.keys(blanks);
  if (names.every((name) => now[name] === totalsOfTheRun[name])) return methodsOfTheRun;
  const counts = {};
  for (const n of names) counts[n] = Math.max(ofRun[n] + now[n] - totalsOfTheRun[n], 0);
  counts.doubtful = now.doubtful;
  const formOf = ({ optional, forms }) => forms[optional.map((n) => +(counts[n] > 0)).join("")];
  let text = parts.flatMap(formOf).join(" ");
  for (const name of names) {
    const blank = new RegExp(sayCount(blanks[name]) + COUNTED_NOUN.source, "g");
    const filled = (_, noun = "", plural = "") =>
      sayCount(counts[name]) + noun + (counts[name] === 1 ? "" : plural);
    text = text.replace(blank, filled);
  }
  const percent = (100 * counts.outlier) / (counts.kept + counts.outlier);
  return text.replace(/[\d.]+(?=% of the usable)/, Number(percent.toPrecision(3)));
}

onChange(["choices"], () => {
  const now = totals();
  for (const id of ["kept", "removed", "unusable"]) {
    byId(id).textContent = sayCount(now[id]);
    byId(id).dataset.run = now[id] === data.head[id] ? "" : sayCount(data.head[id]);
  }
  const lines = withoutTicks(review.choices).filter(isPending).length + review.withdrawn.length;
  // Load may change the result by merely putting the run's own lines in another order.
  const pending = lines || Number(now.kept !== totalsOfTheRun.kept);
  document.body.classList.toggle("has-pending", pending > 0);
  byId("pending").firstElementChild.textContent = `${sayMany(pending, "change")} pending`;
  if (data.methods) paragraph.textContent = methodsFor(now, data.methods);
  byId("copy").textContent = "Copy";
});

onChange(["choices", "animal", "hiddenVerdicts"], () => {
  const { hiddenVerdicts } = review;
  const { byVerdict } = tally(shownTracks());
  const key = (verdict) => {
    const onclick = () => {
      hiddenVerdicts.delete(verdict) || hiddenVerdicts.add(verdict);
      update({ hiddenVerdicts });
    };
    const look = { ariaPressed: !hiddenVerdicts.has(verdict), title: "Show or hide" };
    const text = `${sayName(verdict)} ${sayCount(byVerdict[verdict.code])}`;
    return make("button", { ...look, onclick }, swatch(verdict), text);
  };
  const present = data.verdicts.filter((verdict) => verdict !== KEPT && byVerdict[verdict.code]);
  byId("legend").replaceChildren(...present.map(key));
});

byId("copy").onclick = () => {
  getSelection().selectAllChildren(byId("methods"));
  const copying = navigator.clipboard?.writeText(byId("methods").innerText);
  copying?.then(() => (byId("copy").textContent = "Copied"));
};
