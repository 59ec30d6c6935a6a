// What is known of the selected fix, and what can be done with it.

function saySpeed(review, fix) {
  const speed = 10 ** review.logSpeed[fix];
  return `${speed < 0.01 ? "under 0.01" : sayCount(Number(speed.toPrecision(2)))} m/s`;
}

function sayChance(review, fix) {
  const p = review.detail("p_error", fix);
  if (p === undefined) return "";
  return `${p ? Math.round(100 * p) : "under 1"}% chance of error`;
}

// What a tag can report of a fix: each thing's heading, its details, and how they are written.
const REPORTS = [
  ["class", ["argos_class"], String],
  ["sats", ["satellites"], String],
  ["DOP", ["dop"], String],
  ["height", ["height_m"], (metres) => `${sayCount(metres)} m`],
  ["stated error", ["error_m"], sayMetres],
  ["ellipse", ["semi_major_m", "semi_minor_m"], sayMetres],
];

function reportOf(review, fix, [, names, say]) {
  const values = names.map((name) => review.detail(name, fix) ?? "");
  return values.includes("") ? "" : values.map(say).join(" by ");
}

function sayReport(review, fix) {
  const given = REPORTS.filter((report) => reportOf(review, fix, report));
  return listed(...given.map((report) => `${report[0]} ${reportOf(review, fix, report)}`));
}

const sayOffset = (steps) => (steps < 0 ? `−${-steps}` : `+${steps}`);
const sayWhy = (review, fix) =>
  review.detail(review.fixes.judged[fix] === KEPT ? "doubt_reason" : "outlier_reason", fix) ??
  review.detail("outlier_reason", fix);

/** A fix, if any, with those just before and after it. */
function neighboursOf(review, fix) {
  if (fix === null) return [];
  const { start, stop } = review.trackOf(fix),
    first = Math.max(fix - review.data.neighbours, start);
  const length = Math.min(fix + review.data.neighbours + 1, stop) - first;
  return Array.from({ length }, (_, n) => first + n);
}

/** The rows of a table that sets a fix beside its neighbours. */
function comparison(review, fix) {
  const fixes = neighboursOf(review, fix),
    place = { lon: review.lon[fix], lat: review.lat[fix] };
  const ofOthers = (say) => (one) => (one === fix ? "" : say(one));
  const awayM = (one) => Number(Math.round(review.metresTo(one, place)).toPrecision(2));
  const columns = [
    ["", (one) => (one === fix ? "this" : sayOffset(one - fix))],
    ["apart", ofOthers((one) => sayLength(Math.abs(review.time[one] - review.time[fix])))],
    ["away", ofOthers((one) => sayMetres(awayM(one)))],
    ...REPORTS.map((report) => [report[0], (one) => reportOf(review, one, report)]),
  ].filter(([, say]) => fixes.some(say));
  const row = (one) => {
    const look = { className: review.kept[one] ? "" : "gone", title: review.verdictOf(one) };
    const cells = columns.map(([, say]) => make("td", {}, say(one)));
    return make("tr", { ariaCurrent: one === fix, ...look }, ...cells);
  };
  return [make("tr", {}, ...columns.map(([name]) => make("th", {}, name))), ...fixes.map(row)];
}

function setUpInspector(review, panels) {
  review.on(["selected", "choices", "selection"], () => {
    const fix = review.selected;
    byId("help").hidden = fix !== null || Boolean(review.selection);
    byId("fix").hidden = fix === null || Boolean(review.selection);
    if (fix === null) return;
    const track = review.trackOf(fix),
      radiusM = review.detail("error_95_m", fix);
    const place = `${sayDegrees(review.lat[fix], "NS")} ${sayDegrees(review.lon[fix], "EW")}`;
    const heading = [listed(track.name, review.verdictOf(fix)), review.badge(review.choiceOf(fix))];
    byId("fix").firstElementChild.replaceChildren(...heading);
    byId("why").textContent = sayWhy(review, fix) ?? "";
    byId("neighbours").replaceChildren(...comparison(review, fix));
    const isOutside = review.fixes.verdict[fix] === OUTSIDE;
    Object.assign(byId("toggle"), {
      disabled: isOutside,
      title: isOutside ? "It lies beyond your date. Move that instead." : "",
    });
    byId("facts").textContent = [
      listed(`${sayTime(review.time[fix])} UTC`, saySpeed(review, fix), place),
      sayReport(review, fix),
      listed(sayChance(review, fix), radiusM && `95% within ${sayMetres(radiusM)} (circle)`),
    ]
      .filter(Boolean)
      .join("\n");
    byId("toggle").textContent = review.kept[fix] ? "Remove this fix" : "Restore this fix";
    byId("earlier").disabled = byId("before").disabled = fix === track.start;
    byId("later").disabled = byId("after").disabled = fix === track.stop - 1;
  });

  function step(by) {
    const fix = review.selected + by;
    const inView = panels.every((panel) => panel.holds(panel.px(fix), panel.py(fix)));
    review.set({ selected: fix, ...(!inView && { focus: [fix, fix] }) });
  }

  function selectBeyond(side) {
    const fix = review.selected;
    const span = beyond(review, review.trackOf(fix), side, review.time[fix]);
    review.set({ selection: { spans: [span] } });
  }

  byId("earlier").onclick = () => step(-1);
  byId("later").onclick = () => step(1);
  byId("before").onclick = () => selectBeyond("start");
  byId("after").onclick = () => selectBeyond("end");
  byId("toggle").onclick = () => {
    const fix = review.selected;
    review.decide([review.spanOf(fix)], review.kept[fix] ? "remove" : "keep");
  };
}
