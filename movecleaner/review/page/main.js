// Tie the views and the controls to the review.

const MAP_NEIGHBOURS = 3,
  CHART_NEIGHBOURS = 15;

const byId = (id) => document.getElementById(id);
const data = await unpack(byId("data").textContent);
const review = new Review(data);
byId("loading").hidden = true;
byId("workspace").hidden = false;
const map = new TrackMap(byId("map"), review);
const chart = new SpeedChart(byId("chart"), review);
const list = new FixList(byId("side"), review);

// Choosing an animal.

function fit() {
  const tracks = review.shownTracks;
  chart.fit();
  review.set({ period: null });
  map.frameFixes(tracks[0].start, tracks.at(-1).stop - 1, (fix) => review.kept[fix]);
  map.fittedScale = map.scale;
}

function showAnimal(number) {
  byId("animal").value = number;
  review.set({ animal: review.tracks[number] ?? null, selected: null, hovered: null });
  fit();
}

if (review.tracks.length > 1)
  byId("animal").add(new Option(`All ${sayCount(review.tracks.length)} animals`, -1));
review.tracks.forEach(({ name }, number) => byId("animal").add(new Option(name, number)));
byId("animal").onchange = ({ target }) => showAnimal(target.value);
for (const cell of byId("animals").querySelectorAll("tbody th")) {
  const number = data.tracks.indexOf(cell.textContent);
  const onclick = () => (showAnimal(number), scrollTo(0, 0));
  if (number >= 0) cell.replaceChildren(make("button", { onclick }, cell.textContent));
}

// The map's controls.

for (const errorClass of data.classes) {
  const button = make(
    "button",
    { ariaPressed: true, title: "Show or hide this class" },
    swatch(errorClass),
    errorClass.name.replaceAll("_", " "),
  );
  button.onclick = () => {
    const { hiddenClasses } = review,
      wasHidden = hiddenClasses.delete(errorClass);
    if (!wasHidden) hiddenClasses.add(errorClass);
    button.ariaPressed = wasHidden;
    review.set({ hiddenClasses });
  };
  byId("legend").append(button);
}
data.baseMaps.forEach(({ name }, number) =>
  byId("base-map").add(new Option(`${name} (online)`, number)),
);
byId("base-map").onchange = ({ target }) => map.useBaseMap(data.baseMaps[target.value] ?? null);
byId("zoom-in").onclick = () => map.zoom(2);
byId("zoom-out").onclick = () => map.zoom(0.5);
byId("fit").onclick = fit;

review.on(["focus"], () => {
  chart.frameFixes(...review.withNeighbours(...review.focus, CHART_NEIGHBOURS));
  const [first, last] = review.focus;
  const wanted = (fix) => review.kept[fix] || (fix >= first && fix <= last);
  map.frameFixes(...review.withNeighbours(first, last, MAP_NEIGHBOURS), wanted);
});

// The selected fix.

review.on(["selected", "choices"], () => {
  const fix = review.selected;
  byId("help").hidden = fix !== null;
  byId("fix").hidden = fix === null;
  if (fix === null) return;
  const track = review.trackOf(fix);
  const place = [sayDegrees(review.lat[fix], "NS"), sayDegrees(review.lon[fix], "EW")].join(" ");
  byId("fix").querySelector("h2").textContent = `${track.name} · ${review.verdictOf(fix)}`;
  byId("facts").textContent = [
    `${sayTime(review.time[fix])} UTC · ${saySpeed(review, fix)}`,
    place,
    review.reasonOf(fix) ?? "",
  ]
    .join("\n")
    .trim();
  byId("toggle").textContent = review.kept[fix] ? "Remove this fix" : "Restore this fix";
  byId("earlier").disabled = fix === track.start;
  byId("later").disabled = fix === track.stop - 1;
});
// Last, because the details above decide how much room the list has.
review.on(["selected"], () => list.highlight());

function step(by) {
  const fix = review.selected + by;
  const inView = [map, chart].every((panel) => panel.holds(panel.px(fix), panel.py(fix)));
  review.set({ selected: fix, ...(!inView && { focus: [fix, fix] }) });
}
byId("earlier").onclick = () => step(-1);
byId("later").onclick = () => step(1);
byId("toggle").onclick = () => review.choose([review.selected], !review.kept[review.selected]);

// Saving.

let savedCsv = review.overridesCsv();
const isUnsaved = () => review.overridesCsv() !== savedCsv;
review.on(["choices"], () => {
  const count = review.choices.size;
  byId("save").textContent = count
    ? `Save ${sayCount(count)} choice${count > 1 ? "s" : ""}`
    : "Save choices";
  byId("save").disabled = !count && !isUnsaved();
  byId("stale").hidden = !count;
});
byId("save").onclick = () => {
  savedCsv = review.overridesCsv();
  const href = URL.createObjectURL(new Blob([savedCsv], { type: "text/csv" }));
  make("a", { href, download: data.saveAs }).click();
  byId("saved").hidden = false;
  byId("saved").textContent = [
    `Your browser is saving ${data.saveAs}.`,
    "Give it to every later run, with --overrides or, in Python, overrides=.",
    data.earlier.length ? "It holds the earlier choices for these animals too." : "",
    data.hasAllEarlier
      ? ""
      : "Keep any earlier file of choices too, as this page does not know all of it.",
  ].join(" ");
};
addEventListener("pointerdown", () => (byId("saved").hidden = true));
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());

byId("copy").onclick = () => {
  getSelection().selectAllChildren(byId("methods"));
  navigator.clipboard
    ?.writeText(byId("methods").innerText)
    .then(() => (byId("copy").textContent = "Copied"));
};
if (data.hidden) {
  byId("notes").textContent =
    `To keep this page small, ${sayCount(data.hidden)} kept fixes are left out ` +
    "of it. Every removed fix is here, with its neighbours. A page of fewer animals shows more.";
}
showAnimal(review.tracks.length > 1 ? -1 : 0);
