// The totals, the legend and the methods paragraph, which follow the choices.

// The noun that may follow a count in the paragraph, and its plural ending.
const COUNTED_NOUN = /(?:( (?:\w+ )?(?:fix|outlier|position|date))(e?s))?/;

/** Call this while the choices are still the run's own. */
function setUpCounts(review) {
  const { methods, verdicts } = review.data;
  const paragraph = byId("methods").firstElementChild,
    asRun = paragraph.textContent;
  const ofRun = (id) => Number(byId(id).textContent.replaceAll(",", ""));
  const run = { kept: ofRun("kept"), removed: ofRun("removed"), unusable: ofRun("unusable") };

  function totals() {
    const tally = review.tallyOf(review.tracks);
    verdicts.forEach(({ name }, n) => (tally[`class ${name}`] = tally.verdicts[n]));
    return { ...tally, dates: review.dates.length };
  }
  const first = totals();

  function methodsFor(now) {
    const names = Object.keys(methods.counts);
    if (names.every((name) => now[name] === first[name])) return asRun;
    const counts = Object.fromEntries(
      names.map((name) => [name, Math.max(methods.counts[name] + now[name] - first[name], 0)]),
    );
    counts.doubtful = now.doubtful;
    const formOf = ({ optional, forms }) =>
      forms[optional.map((name) => +(counts[name] > 0)).join("")];
    let text = methods.parts.flatMap(formOf).join(" ");
    for (const name of names) {
      const blank = new RegExp(`${sayCount(methods.blanks[name])}${COUNTED_NOUN.source}`, "g");
      const filled = (_, noun = "", plural = "") =>
        sayCount(counts[name]) + noun + (counts[name] === 1 ? "" : plural);
      text = text.replace(blank, filled);
    }
    const percent = (100 * counts.outlier) / (counts.kept + counts.outlier);
    return text.replace(/[\d.]+(?=% of the usable)/, Number(percent.toPrecision(3)));
  }

  review.on(["choices"], () => {
    const now = totals();
    const unusable = run.unusable + first.kept + first.outlier - now.kept - now.outlier;
    for (const [id, count] of Object.entries({ kept: now.kept, removed: now.outlier, unusable })) {
      byId(id).textContent = sayCount(count);
      byId(id).dataset.run = count === run[id] ? "" : sayCount(run[id]);
    }
    const pending =
      review.choices.filter((c) => review.isPending(c)).length + review.withdrawn.length;
    document.body.classList.toggle("has-pending", pending > 0);
    byId("pending").firstElementChild.textContent = `${sayMany(pending, "change")} pending`;
    if (methods) paragraph.textContent = methodsFor(now);
    byId("copy").textContent = "Copy";
  });

  review.on(["choices", "animal", "hiddenClasses"], () => {
    const { hiddenClasses } = review,
      counts = review.tallyOf(review.shownTracks).verdicts;
    const buttons = verdicts.flatMap((verdict, n) => {
      if (n === KEPT || !counts[n]) return [];
      const onclick = () => {
        hiddenClasses.delete(verdict) || hiddenClasses.add(verdict);
        review.set({ hiddenClasses });
      };
      const look = { ariaPressed: !hiddenClasses.has(verdict), title: "Show or hide" };
      const text = `${sayName(verdict)} ${sayCount(counts[n])}`;
      return make("button", { ...look, onclick }, swatch(verdict), text);
    });
    byId("legend").replaceChildren(...buttons);
  });

  byId("copy").onclick = () => {
    getSelection().selectAllChildren(byId("methods"));
    navigator.clipboard
      ?.writeText(byId("methods").innerText)
      .then(() => (byId("copy").textContent = "Copied"));
  };
}
