// Save, load and undo, and taking up where the last sitting left off.

// The packed data end with their checksum.
const THIS_PAGE = `${document.lastModified} ${byId("data").textContent.slice(-16)}`;
let saved; // The choices in the reviewer's file, as far as we know.
let stored; // Of each track, the text that the browser's store holds, or would hold.
let writes = Promise.resolve(); // Each waits for the one before, so that the last is what stays.
let unwritten = 0;

// Choices for animals that are not on the page are stored with the first that is.
const ownerOf = (choice) => trackOf(choice) ?? tracks[0];
const inOrderOfName = (choices) =>
  choices.toSorted((a, b) => (a.name > b.name) - (a.name < b.name));
const isUnsaved = () =>
  writeChoices(inOrderOfName(review.choices)) !== writeChoices(inOrderOfName(saved));
const warnOfForgetting = () => (byId("forgetful").hidden = false);

function textsToStore(allChoices) {
  const [choices, inFile] = [allChoices, saved].map((all) => Map.groupBy(all, ownerOf));
  const stateOf = (t) => ({
    page: THIS_PAGE,
    choices: choices.get(t) ?? [],
    saved: inFile.get(t) ?? [],
  });
  return new Map(tracks.map((track) => [track, JSON.stringify(stateOf(track))]));
}

/** A new run outranks what was saved. Only what never reached a file is carried over to it. */
async function recall() {
  const found = await readStore().catch(() => (warnOfForgetting(), []));
  saved = ofTheRun;
  let choices = ofTheRun;
  let notGiven = 0;
  for (const [track, text] of found) {
    const state = JSON.parse(text);
    if (state.page === THIS_PAGE) {
      const isOthers = (choice) => ownerOf(choice) !== track;
      choices = [...choices.filter(isOthers), ...state.choices];
      saved = [...saved.filter(isOthers), ...state.saved];
      continue;
    }
    const live = without(state.choices, without(state.saved, ofTheRun));
    const withdrawn = without(state.saved, state.choices);
    notGiven += state.choices.length - live.length;
    if (withdrawn.length || without(live, ofTheRun).length)
      choices = joined(without(choices, withdrawn), live);
  }
  stored = textsToStore(choices); // So that merely opening a page writes nothing.
  update({ past: [], future: [] });
  setChoices(choices);
  for (const [track, text] of found) stored.set(track, text); // The next change renews them.
  return notGiven;
}

function remember() {
  const before = stored;
  stored = textsToStore(review.choices);
  for (const [track, text] of stored) {
    if (text === before.get(track)) continue;
    unwritten++;
    writes = writes.then(() => writeStore(track, text)).then(() => unwritten--, warnOfForgetting);
  }
  const count = withoutTicks(review.choices).length;
  byId("save").textContent = count ? `Save ${sayMany(count, "choice")}` : "Save choices";
  byId("save").disabled = !review.choices.length && !isUnsaved();
  byId("save").classList.toggle("primary", isUnsaved());
  byId("undo").disabled = !review.past.length;
  byId("redo").disabled = !review.future.length;
}

byId("save").onclick = () => {
  saved = review.choices;
  const href = URL.createObjectURL(new Blob([writeChoices(saved)], { type: "text/csv" }));
  make("a", { href, download: data.saveAs }).click();
  remember();
  announce(
    `Your browser is saving ${data.saveAs}, with all the choices on this page.`,
    "Give the newest such file to every later run, with --overrides or, in Python, overrides=.",
    !data.hasAllEarlier && "Keep the file that the run was given too: this page knows only a part.",
  );
};

byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  const [file] = target.files;
  try {
    const loaded = readChoices(await file.arrayBuffer());
    const strays = withoutTicks(loaded).filter((choice) => !fixesIn(choice).length).length;
    change(joined(review.choices, loaded));
    announce(
      `Loaded ${sayMany(withoutTicks(loaded).length, "choice")} from ${file.name}.`,
      strays && `Matching no fix on this page, but saved with the rest: ${sayCount(strays)}.`,
    );
  } catch (error) {
    announce(`Nothing was loaded from ${file.name}.`, error.message);
  }
  target.value = "";
};

byId("undo").onclick = () => travel(review.past, review.future);
byId("redo").onclick = () => travel(review.future, review.past);
addEventListener("beforeunload", (event) => unwritten && isUnsaved() && event.preventDefault());
// From another tab. What the store lacks as yet must not be lost to it.
addEventListener("storage", ({ key }) => ENTRY.test(key) && !unwritten && recall());

onChange(["choices"], remember);
const notGiven = await recall();
announce(
  isUnsaved() && "Your choices are as you left them. They are not yet saved to a file.",
  notGiven && `This run lacks ${sayMany(notGiven, "line")} of the file that you saved earlier.`,
  notGiven && "If you did not mean that, run again with --overrides, or Load the file.",
);
