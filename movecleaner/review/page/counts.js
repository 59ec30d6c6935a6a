// The totals, the legend and the methods paragraph, which follow the choices.

/** Call this while the choices are still the run's own. */
function setUpCounts(review) {
  const { methods, verdicts } = review.data;
  const paragraph = byId("methods").firstElementChild,
    asRun = paragraph.textContent;
  const unusable = Number(byId("unusable").textContent.replaceAll(",", ""));

  function totals() {
    const tally = review.tallyOf(review.tracks);
    verdicts.forEach(({ name }, n) => (tally[`class ${name}`] = tally.verdicts[n]));
    return tally;
  }
  const first = totals();

  function methodsFor(now) {
    const names = Object.keys(methods.counts);
    if (names.every((name) => now[name] === first[name])) return asRun;
    const counts = Object.fromEntries(
      names.map((name) => [name, Math.max(methods.counts[name] + now[name] - first[name], 0)]),
    );
    counts.doubtful = now.doubtful;
    let text = methods.forms[methods.optional.map((name) => Number(counts[name] > 0)).join("")];
    for (const name of names) {
      const blank = new RegExp(
        `${sayCount(methods.blanks[name])}(?:( (?:\\w+ )?(?:fix|outlier|position))(e?s))?`,
        "g",
      );
      text = text.replace(
        blank,
        (_, noun = "", plural = "") =>
          sayCount(counts[name]) + noun + (counts[name] === 1 ? "" : plural),
      );
    }
    const percent = Number(
      ((100 * counts.outlier) / (counts.kept + counts.outlier)).toPrecision(3),
    );
    return text.replace(/[\d.]+(?=% of the usable)/, percent);
  }

  review.on(["choices"], () => {
    const now = totals();
    byId("kept").textContent = sayCount(now.kept);
    byId("removed").textContent = sayCount(now.outlier);
    byId("unusable").textContent = sayCount(
      unusable + first.kept + first.outlier - now.kept - now.outlier,
    );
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
      const properties = {
        ariaPressed: !hiddenClasses.has(verdict),
        title: "Show or hide",
        onclick,
      };
      return make(
        "button",
        properties,
        swatch(verdict),
        `${sayName(verdict)} ${sayCount(counts[n])}`,
      );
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
