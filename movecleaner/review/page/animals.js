// Going through the animals: their table, whose order is that of the review, and their remarks.

const FIRST_TO_LOOK_AT = 5;
const [animalRows] = byId("animals").tBodies;
const inOrder = () => [...animalRows.rows].map((row) => trackOf(row.dataset)).filter(Boolean);
const byConcern = inOrder();
const showAnimal = (animal) => update({ animal, selected: null, hovered: null, selection: null });

/** What waits for the reviewer's decision on a track. */
function sayUndecided(track) {
  const ends = endsOf(track);
  const hasEnd = ends.some((end) => end.side === "end" && !end.isUndecided && !end.isUndated);
  const dates = ends.filter((end) => end.isUndecided).map(({ side }) => `${side} date`);
  return [...(track.status === "stationary" && !hasEnd ? ["stationary"] : []), ...dates].join(", ");
}

function sayNews({ news }) {
  const added = sum(news.filter(isNew), "count");
  const counts = Object.entries({ new: added, changed: sum(news, "count") - added });
  return counts.flatMap(([word, n]) => (n ? `${sayCount(n)} ${word}` : [])).join(", ");
}

// The table.

for (const row of animalRows.rows) {
  const track = trackOf(row.dataset); // An animal may have no usable fix.
  const [box, link] = row.querySelectorAll("input, button");
  box.disabled = link.disabled = !track;
  box.onchange = () => setReviewed(track, box.checked);
  link.onclick = () => (showAnimal(track), scrollTo(0, 0));
  if (track) track.tableRow = row;
}
// First comes what waits for a decision, and then what has changed since it was reviewed.
for (const track of tracks)
  track.urgency = track.isReviewed ? 0 : 2 * Boolean(sayUndecided(track)) + (track.news.length > 0);
animalRows.prepend(
  ...inOrder()
    .sort((a, b) => b.urgency - a.urgency)
    .map((t) => t.tableRow),
);

byId("animals").tHead.onclick = ({ target }) => {
  const heading = target.closest("th");
  if (!heading) return;
  const cellOf = (row) => row.cells[heading.cellIndex];
  const isNumber = [...animalRows.rows].some((row) => "value" in cellOf(row).dataset);
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
  const compare = (a, b) =>
    isNumber
      ? (a.dataset.value ?? -1) - (b.dataset.value ?? -1)
      : a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  const inTurn = (a, b) => compare(cellOf(a), cellOf(b)) * (descends ? -1 : 1);
  animalRows.append(...[...animalRows.rows].sort(inTurn));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.ariaSort = descends ? "descending" : "ascending";
  showPlace();
};

function showCounts(track) {
  const { kept, outlier: outliers, doubtful } = tally([track]);
  const cell = (name) => track.tableRow.querySelector(`.${name}`);
  const write = (name, value, text = sayCount(value)) => {
    if (cell(name)) Object.assign(cell(name), { textContent: text }).dataset.value = value;
  };
  const unusable = cell("rows").dataset.value - kept - outliers;
  const share = outliers / (kept + outliers || 1);
  for (const [name, count] of Object.entries({ kept, outliers, doubtful, unusable }))
    write(name, count);
  write("outlier_share", share, `${(100 * share).toFixed(1)}%`);
  const [box, note] = cell("done").children;
  box.checked = track.isReviewed;
  cell("done").dataset.value = Number(box.checked);
  note.replaceChildren(badge(sayNews(track)));
}
onChange(["choices"], () => tracks.forEach(showCounts));
tracks.forEach(showCounts);

// The controls above the map.

function showPlace() {
  const { animal } = review;
  const order = inOrder();
  const say = (track) =>
    track.isReviewed ? `✓ ${track.name}` : listed(track.name, sayNews(track));
  const all = order.length > 1 ? [new Option(`All ${sayCount(order.length)} animals`, -1)] : [];
  byId("animal").replaceChildren(...all, ...order.map((track, n) => new Option(say(track), n)));
  const place = order.indexOf(animal);
  const show = (n) => showAnimal(order[n] ?? null);
  Object.assign(byId("animal"), { value: place, onchange: ({ target }) => show(target.value) });
  Object.assign(byId("previous"), { disabled: place < 1, onclick: () => show(place - 1) });
  Object.assign(byId("next"), { disabled: !order[place + 1], onclick: () => show(place + 1) });
  Object.assign(byId("reviewed"), { disabled: !animal, checked: animal?.isReviewed });
  byId("progress").textContent = `${sum(order, "isReviewed")}/${order.length}`;
}
onChange(["animal", "choices"], showPlace);
byId("reviewed").onchange = ({ target }) => setReviewed(review.animal, target.checked);

// The remarks beside the map.

/** Links to the first animals that are not reviewed, and of which there is something to `say`. */
function shortlist(heading, say, className = "first") {
  const found = byConcern.filter((track) => !track.isReviewed && say(track));
  const link = (t) => button(`${t.name} (${say(t)})`, () => showAnimal(t), { className: "link" });
  const links = found.slice(0, FIRST_TO_LOOK_AT).map(link);
  const more =
    found.length > links.length ? `and ${sayCount(found.length - links.length)} more` : "";
  return links.length ? make("li", { className }, heading, ...links, more) : "";
}

function remarkItem({ text, period }) {
  const show = () => {
    const { name, drawn } = review.animal;
    const first = drawn[firstFrom(drawn, period.time)] ?? drawn.at(-1);
    update({ selected: first });
    zoomTo({ name, time: first.time, until: Math.max(first.time, period.until) });
  };
  return make("li", {}, make("span", {}, text), period ? button("Show", show) : "");
}

onChange(["animal", "choices"], () => {
  const { animal } = review;
  const lookAt = (track) => track.tableRow.querySelector(".look_at").textContent;
  const items = animal
    ? [...endsOf(animal).map(endItem), ...animal.remarks.map(remarkItem)]
    : [
        shortlist("To decide:", sayUndecided, "first open"),
        shortlist("Since your review:", sayNews) || shortlist("Most in need of a look:", lookAt),
      ];
  byId("remarks").replaceChildren(...items);
});
