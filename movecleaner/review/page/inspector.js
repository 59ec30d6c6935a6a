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

/** What the tag said of a fix. */
function sayReport(review, fix) {
  const say = (name, words) => {
    const value = review.detail(name, fix);
    return value ? words(value) : "";
  };
  return listed(
    say("argos_class", (name) => `class ${name}`),
    say("satellites", (count) => sayMany(count, "satellite")),
    say("dop", (dop) => `DOP ${dop}`),
    say("error_m", (metres) => `stated error ${sayMetres(metres)}`),
    say("semi_major_m", (major) =>
      say("semi_minor_m", (minor) => `ellipse ${sayMetres(major)} by ${sayMetres(minor)}`),
    ),
  );
}

const listed = (...parts) => parts.filter(Boolean).join(" · ");

function setUpInspector(review, panels) {
  review.on(["selected", "choices", "selection"], () => {
    const fix = review.selected;
    byId("help").hidden = fix !== null || Boolean(review.selection);
    byId("fix").hidden = fix === null || Boolean(review.selection);
    if (fix === null) return;
    const track = review.trackOf(fix),
      radiusM = review.detail("error_95_m", fix);
    const place = `${sayDegrees(review.lat[fix], "NS")} ${sayDegrees(review.lon[fix], "EW")}`;
    byId("fix").querySelector("h2").textContent = `${track.name} · ${review.verdictOf(fix)}`;
    byId("facts").textContent = [
      listed(`${sayTime(review.time[fix])} UTC`, saySpeed(review, fix), place),
      sayReport(review, fix),
      listed(sayChance(review, fix), radiusM && `95% within ${sayMetres(radiusM)} (circle)`),
      review.detail("reason", fix),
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
    const { track, time, until } = beyond(review, review.trackOf(fix), side, review.time[fix]);
    selectPeriod(review, [track], time, until);
  }

  byId("earlier").onclick = () => step(-1);
  byId("later").onclick = () => step(1);
  byId("before").onclick = () => selectBeyond("start");
  byId("after").onclick = () => selectBeyond("end");
  byId("toggle").onclick = () => {
    const fix = review.selected;
    review.decide([{ ...review.spanOf(fix), action: review.kept[fix] ? "remove" : "keep" }]);
  };
}
