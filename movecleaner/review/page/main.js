// Open the map and the chart, and steer them.

const MAP_NEIGHBOURS = 3;
const CHART_NEIGHBOURS = 15;
const KEYS = { n: "next", p: "previous", r: "reviewed", s: "select", escape: "cancel" };

const map = new TrackMap(byId("map"));
const chart = new SpeedChart(byId("chart"));

function showWhole() {
  chart.fit(shownFixes());
  // If the detectors removed most of a track, they may be wrong, so show the outliers too.
  const { kept, outlier, remove } = tally(shownTracks());
  const isWanted = (fix) => isKept(fix) || (outlier - remove > kept && isOutlier(fix.verdict));
  map.frame(shownFixes().some(isWanted) ? shownFixes().filter(isWanted) : shownFixes());
  map.fittedScale = map.scale;
}

/** Frame the fixes of a span, with some kept neighbours on each side. */
function zoomTo(span) {
  const fixes = drawnIn(span);
  if (!fixes.length) return;
  const kept = trackOf(span).drawn.filter(isKept);
  const [start, stop] = [firstFrom(kept, span.time), firstFrom(kept, lastOf(span) + 1)];
  const widened = (n) => fixes.concat(kept.slice(Math.max(start - n, 0), stop + n));
  // Leave room on both sides of a selected period, so that its ends can be dragged outwards.
  chart.frame(widened(Math.max(CHART_NEIGHBOURS, review.selection ? fixes.length : 0)));
  map.frame(widened(MAP_NEIGHBOURS));
  // On a phone, the lists lie under the map.
  const { top, bottom } = byId("map").getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) byId("map").scrollIntoView();
}

onChange(["animal"], showWhole);
byId("fit").onclick = showWhole;
byId("zoom-in").onclick = () => map.zoom(2);
byId("zoom-out").onclick = () => map.zoom(0.5);

addEventListener("pointerdown", () => (byId("message").hidden = true));
// A click changes what lies under the pointer, so the second of a double click would hit another
// choice. Only buttons that step or zoom take both.
function ignoreRepeat(event) {
  const isRepeated = event.detail > 1 && event.target.closest("#side button, #remarks button");
  if (isRepeated && !event.target.matches("#earlier, #later")) event.stopPropagation();
}
addEventListener("click", ignoreRepeat, { capture: true });
addEventListener("keydown", (event) => {
  if (event.altKey || event.target.matches("input[type=text]")) return;
  const key = event.key.toLowerCase();
  const isCommand = event.ctrlKey || event.metaKey;
  const id = isCommand ? key === "z" && (event.shiftKey ? "redo" : "undo") : KEYS[key];
  if (!id) return;
  event.preventDefault(); // Or a drop-down with the focus would jump to a name with this letter.
  byId(id).click();
});

byId("thinned").hidden = everyFix.length === everyDrawn.length;
byId("thinned").querySelector("span").textContent = sayCount(everyFix.length - everyDrawn.length);
byId("loading").hidden = true;
byId("workspace").hidden = false;
showAnimal(tracks.length > 1 ? null : tracks[0]);
document.body.dataset.ready = true;
