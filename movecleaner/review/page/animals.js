// Going through the animals: their table, whose order is that of the review, and their remarks.

const FIRST_TO_LOOK_AT = 5;

function setUpAnimals(review) {
  const table = byId("animals"),
    [body] = table.tBodies;
  const trackOf = (row) => review.named.get(row.dataset.name);
  const inOrder = () => [...body.rows].map(trackOf).filter(Boolean);
  const show = (animal) => review.set({ animal, selected: null, hovered: null, selection: null });
  const lookAt = (row) => row.querySelector(".look_at").textContent;
  const ranked = [...body.rows].filter(trackOf);

  /** What waits for the reviewer's decision on a track. */
  function sayOpen(track) {
    const ends = endsOf(review, track),
      open = ends.filter(({ isOpen }) => isOpen).map(({ side }) => `${side} date`);
    const isStationary = track.notes.some(({ status }) => status === "stationary");
    const hasEnd = ends.some(
      ({ side, isOpen, isUndated }) => side === "end" && !isOpen && !isUndated,
    );
    return [...(isStationary && !hasEnd ? ["stationary"] : []), ...open].join(", ");
  }

  // First comes what waits for a decision, and then what has changed since it was reviewed.
  const urgency = (track) =>
    review.isReviewed(track) ? 0 : 2 * Boolean(sayOpen(track)) + (countNews(review, [track]) > 0);
  const urgencies = new Map(ranked.map((row) => [row, urgency(trackOf(row))]));
  body.prepend(...ranked.toSorted((a, b) => urgencies.get(b) - urgencies.get(a)));

  // The table.

  table.tHead.rows[0].prepend(make("th", { className: "done" }, "reviewed"));
  for (const row of body.rows) {
    const { name } = row.dataset;
    const onclick = () => (show(trackOf(row)), scrollTo(0, 0));
    if (trackOf(row)) row.cells[0].replaceChildren(make("button", { onclick }, name));
    const box = make("input", { type: "checkbox", ariaLabel: `${name} is reviewed` });
    box.onchange = () => review.tick(trackOf(row), box.checked);
    row.prepend(
      make("td", { className: "done" }, ...(trackOf(row) ? [box, make("span", {})] : [])),
    );
  }
  for (const heading of table.tHead.rows[0].cells) {
    heading.replaceChildren(
      make("button", { onclick: () => sortBy(heading) }, heading.textContent),
    );
  }

  function sortBy(heading) {
    const cellOf = (row) => row.cells[heading.cellIndex];
    const isNumber = [...body.rows].some((row) => "value" in cellOf(row).dataset);
    const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
    const compare = (a, b) =>
      isNumber
        ? (a.dataset.value ?? -1) - (b.dataset.value ?? -1)
        : a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    body.append(
      ...[...body.rows].sort((a, b) => compare(cellOf(a), cellOf(b)) * (descends ? -1 : 1)),
    );
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.ariaSort = descends ? "descending" : "ascending";
    showPlace();
  }

  function showCounts() {
    for (const row of ranked) {
      const { kept, outlier, doubtful } = review.tallyOf([trackOf(row)]);
      const rows = row.querySelector(".rows").dataset.value;
      const values = {
        kept,
        outliers: outlier,
        doubtful,
        unusable: rows - kept - outlier,
        outlier_share: outlier / (kept + outlier || 1),
      };
      for (const [name, value] of Object.entries(values)) {
        const cell = row.querySelector(`.${name}`);
        if (!cell) continue;
        cell.dataset.value = value;
        cell.textContent =
          name === "outlier_share" ? `${(100 * value).toFixed(1)}%` : sayCount(value);
      }
    }
  }
  review.on(["choices"], showCounts);
  showCounts();

  // The controls above the map.

  function sayNews(track) {
    const news = review.newsIn([track]);
    const count = (isNew) =>
      news.reduce((sum, one) => sum + ((one.label === "new") === isNew) * one.count, 0);
    const parts = Object.entries({ new: count(true), changed: count(false) });
    return parts.flatMap(([word, n]) => (n ? `${sayCount(n)} ${word}` : [])).join(", ");
  }

  function showPlace() {
    const { animal } = review,
      tracks = inOrder();
    const options = tracks.map((track) => {
      const text = review.isReviewed(track)
        ? `✓ ${track.name}`
        : listed(track.name, sayNews(track));
      return new Option(text, track.number);
    });
    if (tracks.length > 1)
      options.unshift(new Option(`All ${sayCount(tracks.length)} animals`, -1));
    byId("animal").replaceChildren(...options);
    byId("animal").value = animal?.number ?? -1;
    const place = tracks.indexOf(animal);
    byId("previous").disabled = place < 1;
    byId("next").disabled = place === tracks.length - 1;
    Object.assign(byId("reviewed"), { disabled: !animal, checked: review.isReviewed(animal) });
    byId("progress").textContent =
      `${tracks.filter((track) => review.isReviewed(track)).length}/${tracks.length}`;
    for (const row of ranked) {
      const [box, note] = row.cells[0].children,
        news = sayNews(trackOf(row));
      box.checked = review.isReviewed(trackOf(row));
      note.replaceChildren(news && badge(news));
      row.cells[0].dataset.value = Number(box.checked);
    }
  }
  review.on(["animal", "choices"], showPlace);

  const step = (by) => show(inOrder()[inOrder().indexOf(review.animal) + by]);
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("animal").onchange = ({ target }) => show(review.tracks[target.value] ?? null);
  byId("reviewed").onchange = ({ target }) => review.tick(review.animal, target.checked);

  // The remarks beside the map.

  /** Links to the first animals that are not reviewed, and of which there is something to `say`. */
  function shortlist(heading, say, className = "first") {
    const rows = ranked.filter((row) => !review.isReviewed(trackOf(row)) && say(row));
    const links = rows.slice(0, FIRST_TO_LOOK_AT).map((row) => {
      const text = `${row.dataset.name} (${say(row)})`;
      return make("button", { className: "link", onclick: () => show(trackOf(row)) }, text);
    });
    const more =
      rows.length > links.length ? `and ${sayCount(rows.length - links.length)} more` : "";
    return links.length ? [make("li", { className }, heading, ...links, more)] : [];
  }

  function shortlists() {
    const news = shortlist("Since your review:", (row) => sayNews(trackOf(row)));
    return [
      ...shortlist("To decide:", (row) => sayOpen(trackOf(row)), "first open"),
      ...(news.length ? news : shortlist("Most in need of a look:", lookAt)),
    ];
  }

  function remark(note) {
    if (!note.times) return make("li", {}, note.text);
    const [time, until] = note.times,
      track = review.animal;
    const [start, stop] = review.fixes.range({ track, time, until });
    const first = Math.min(start, track.stop - 1);
    const onclick = () =>
      review.set({ selected: first, focus: [first, Math.max(first, stop - 1)] });
    return make("li", {}, make("span", {}, note.text), make("button", { onclick }, "Show"));
  }

  review.on(["animal", "choices"], () => {
    const { animal } = review;
    const own = () => [
      ...endsOf(review, animal).map((end) => endItem(review, end)),
      ...animal.notes.filter(({ side, text }) => text && !side).map(remark),
    ];
    byId("remarks").replaceChildren(...(animal ? own() : shortlists()));
  });

  show(review.tracks.length > 1 ? null : review.tracks[0]);
}
