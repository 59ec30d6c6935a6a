// Going through the animals: their table, whose order is that of the review, and their remarks.

const FIRST_TO_LOOK_AT = 5;

function setUpAnimals(review) {
  const table = byId("animals"),
    [body] = table.tBodies;
  const trackOf = (row) => review.named.get(row.dataset.name);
  const inOrder = () => [...body.rows].map(trackOf).filter(Boolean);
  const show = (animal) => review.set({ animal, selected: null, hovered: null, selection: null });
  const worst = [...body.rows].filter(
    (row) => trackOf(row) && row.querySelector(".look_at").textContent,
  );

  function mark(name, isReviewed) {
    review.reviewed[isReviewed ? "add" : "delete"](name);
    review.set({ reviewed: review.reviewed });
  }

  // The table.

  table.tHead.rows[0].prepend(make("th", { className: "done" }, "reviewed"));
  for (const row of body.rows) {
    const { name } = row.dataset;
    const onclick = () => (show(trackOf(row)), scrollTo(0, 0));
    if (trackOf(row)) row.cells[0].replaceChildren(make("button", { onclick }, name));
    for (const cell of row.querySelectorAll(".remarks")) cell.title = cell.textContent;
    const box = make("input", { type: "checkbox", ariaLabel: `${name} is reviewed` });
    box.onchange = () => mark(name, box.checked);
    row.prepend(make("td", { className: "done" }, box));
  }
  for (const heading of table.tHead.rows[0].cells) {
    heading.replaceChildren(
      make("button", { onclick: () => sortBy(heading) }, heading.textContent),
    );
  }
  table.querySelector("th.concern").ariaSort = "descending";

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

  review.on(["choices"], () => {
    for (const row of [...body.rows].filter(trackOf)) {
      const { kept, outlier, doubtful } = review.tallyOf([trackOf(row)]);
      const fixes = row.querySelector(".fixes").dataset.value;
      const values = {
        kept,
        outliers: outlier,
        doubtful,
        unusable: fixes - kept - outlier,
        outlier_share: outlier / fixes,
      };
      for (const [name, value] of Object.entries(values)) {
        const cell = row.querySelector(`.${name}`);
        if (!cell) continue;
        cell.dataset.value = value;
        cell.textContent =
          name === "outlier_share" ? `${(100 * value).toFixed(1)}%` : sayCount(value);
      }
    }
  });

  // The controls above the map.

  function showPlace() {
    const { animal, reviewed } = review,
      tracks = inOrder();
    const options = tracks.map(
      ({ name, number }) => new Option(reviewed.has(name) ? `✓ ${name}` : name, number),
    );
    if (tracks.length > 1)
      options.unshift(new Option(`All ${sayCount(tracks.length)} animals`, -1));
    byId("animal").replaceChildren(...options);
    byId("animal").value = animal?.number ?? -1;
    const place = tracks.indexOf(animal);
    byId("previous").disabled = place < 1;
    byId("next").disabled = place === tracks.length - 1;
    Object.assign(byId("reviewed"), { disabled: !animal, checked: reviewed.has(animal?.name) });
    byId("progress").textContent =
      `${tracks.filter(({ name }) => reviewed.has(name)).length}/${tracks.length}`;
    for (const row of body.rows) {
      const isReviewed = reviewed.has(row.dataset.name);
      row.querySelector("input").checked = isReviewed;
      row.cells[0].dataset.value = Number(isReviewed);
    }
  }
  review.on(["animal", "reviewed"], showPlace);

  const step = (by) => show(inOrder()[inOrder().indexOf(review.animal) + by]);
  byId("previous").onclick = () => step(-1);
  byId("next").onclick = () => step(1);
  byId("animal").onchange = ({ target }) => show(review.tracks[target.value] ?? null);
  byId("reviewed").onchange = ({ target }) => mark(review.animal.name, target.checked);

  // The remarks beside the map.

  function firstToLookAt() {
    const links = worst
      .filter((row) => !review.reviewed.has(row.dataset.name))
      .slice(0, FIRST_TO_LOOK_AT)
      .map((row) => {
        const text = `${row.dataset.name} (${row.querySelector(".look_at").textContent})`;
        return make("button", { className: "link", onclick: () => show(trackOf(row)) }, text);
      });
    return links.length
      ? [make("li", { className: "first" }, "Most in need of a look:", ...links)]
      : [];
  }

  function remark(note) {
    if (note.side) return proposalItem(review, note);
    if (!note.times) return make("li", {}, note.text);
    const [time, until] = note.times,
      track = review.animal;
    const [start, stop] = review.fixes.range({ track, time, until });
    const first = Math.min(start, track.stop - 1);
    const onclick = () =>
      review.set({ selected: first, focus: [first, Math.max(first, stop - 1)] });
    return make("li", {}, make("span", {}, note.text), make("button", { onclick }, "Show"));
  }

  review.on(["animal", "choices", "reviewed"], () => {
    const own = review.data.notes.filter(({ track }) => track === review.animal?.name);
    byId("remarks").replaceChildren(...(review.animal ? own.map(remark) : firstToLookAt()));
  });

  show(review.tracks.length > 1 ? null : review.tracks[0]);
}
