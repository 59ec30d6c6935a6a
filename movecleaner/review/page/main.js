// Tie the views and the controls to the review.

const MAP_NEIGHBOURS = 3,
  CHART_NEIGHBOURS = 15;
const KEYS = { n: "next", p: "previous", r: "reviewed", s: "select", escape: "cancel" };

const review = new Review(data);
setUpCounts(review);
await setUpSaving(review);
byId("loading").hidden = true;
byId("workspace").hidden = false;
const map = new TrackMap(byId("map"), review);
const chart = new SpeedChart(byId("chart"), review);
const list = new FixList(byId("side"), review);
setUpSelection(review);
setUpInspector(review, [map, chart]);
// After the inspector, whose height decides how much room the list has.
review.on(["selected"], () => list.highlight());
setUpAnimals(review);

function fit() {
  const tracks = review.shownTracks;
  map.measure(); // An animal's remarks may have taken some of its room.
  chart.fit();
  review.set({ period: null });
  // If the detectors removed most of a track, they may be wrong, so show the outliers too.
  const { kept, outlier, remove } = review.tallyOf(tracks);
  const wanted = (fix) =>
    review.kept[fix] || (outlier - remove > kept && review.classOf(fix).status === "outlier");
  map.frameFixes(tracks[0].start, tracks.at(-1).stop - 1, wanted);
  map.fittedScale = map.scale;
}
review.on(["animal"], fit);
fit();

review.on(["focus"], () => {
  const [first, last] = review.focus;
  // Leave room on both sides of a selected period, so that its ends can be dragged outwards.
  const neighbours = Math.max(CHART_NEIGHBOURS, review.selection ? last - first : 0);
  chart.frameFixes(...review.withNeighbours(first, last, neighbours));
  const wanted = (fix) => review.kept[fix] || (fix >= first && fix <= last);
  map.frameFixes(...review.withNeighbours(first, last, MAP_NEIGHBOURS), wanted);
  // On a phone, the lists lie under the map.
  const { top, bottom } = byId("map").getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) byId("map").scrollIntoView();
});

data.baseMaps.forEach(({ name }, n) => byId("base-map").add(new Option(`${name} (online)`, n)));
byId("base-map").onchange = ({ target }) => map.ground.use(data.baseMaps[target.value] ?? null);
byId("zoom-in").onclick = () => map.zoom(2);
byId("zoom-out").onclick = () => map.zoom(0.5);
byId("fit").onclick = fit;

addEventListener("pointerdown", () => (byId("message").hidden = true));
// A click changes what lies under the pointer, so the second of a double click would hit another
// choice. Only buttons that step or zoom take both.
addEventListener(
  "click",
  (event) => {
    const isRepeated = event.detail > 1 && event.target.closest("#side button, #remarks button");
    if (isRepeated && !event.target.matches("#earlier, #later")) event.stopPropagation();
  },
  { capture: true },
);
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(),
    isCommand = event.ctrlKey || event.metaKey;
  if (event.altKey || event.target.matches("input[type=text]")) return;
  const id = isCommand ? key === "z" && (event.shiftKey ? "redo" : "undo") : KEYS[key];
  if (!id) return;
  event.preventDefault(); // Or a drop-down with the focus would jump to a name with this letter.
  byId(id).click();
});

if (data.hidden.time.length) {
  byId("notes").textContent =
    `To keep this page small, ${sayCount(data.hidden.time.length)} fixes are not drawn. They ` +
    "still count, and a period or an area takes those that lie between its fixes. Every outlier " +
    "is here, with its neighbours. A page of fewer animals shows more.";
}
document.body.dataset.ready = true;
