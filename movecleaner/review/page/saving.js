// Save, load and undo, and taking up where the last sitting left off.

async function setUpSaving(review) {
  const { data, earlier, file } = review,
    store = new Store(review);
  // The packed data end with their checksum.
  const page = `${document.lastModified} ${byId("data").textContent.slice(-16)}`;
  let saved = earlier, // The choices in the reviewer's file, as far as we know.
    stored, // Of each track, what the store holds, or would hold.
    isStored = true,
    isRecalling = false;
  // Choices for animals that are not on the page are stored with the first that is.
  const ownerOf = ({ name }) => review.named.get(name) ?? review.tracks[0];
  const byName = (choices) =>
    file.write(choices.toSorted((a, b) => (a.name > b.name) - (a.name < b.name)));
  const isUnsaved = () => byName(review.choices) !== byName(saved);

  function show() {
    const count = review.choices.filter((choice) => !isTick(choice)).length;
    byId("save").textContent = count ? `Save ${sayMany(count, "choice")}` : "Save choices";
    byId("save").disabled = !review.choices.length && !isUnsaved();
    byId("save").classList.toggle("primary", isUnsaved());
    byId("undo").disabled = !review.past.length;
    byId("redo").disabled = !review.future.length;
  }

  function warn() {
    byId("forgetful").hidden = false;
  }

  function states() {
    const [choices, inFile] = [review.choices, saved].map((all) => Map.groupBy(all, ownerOf));
    const stateOf = (track) => ({
      page,
      choices: choices.get(track) ?? [],
      saved: inFile.get(track) ?? [],
    });
    return new Map(review.tracks.map((track) => [track, JSON.stringify(stateOf(track))]));
  }

  /** A new run outranks what was saved. Only what never reached a file is carried over to it. */
  async function recall() {
    const found = await store.read().catch(() => (warn(), new Map()));
    let choices = earlier,
      notGiven = 0;
    saved = earlier;
    for (const [track, state] of found) {
      const isOthers = (choice) => ownerOf(choice) !== track;
      if (state.page === page) {
        choices = [...choices.filter(isOthers), ...state.choices];
        saved = [...saved.filter(isOthers), ...state.saved];
        continue;
      }
      const overruled = file.without(state.saved, earlier),
        live = file.without(state.choices, overruled),
        withdrawn = file.without(state.saved, state.choices);
      notGiven += state.choices.length - live.length;
      if (withdrawn.length || file.without(live, earlier).length)
        choices = file.join(file.without(choices, withdrawn), live);
    }
    isRecalling = true;
    review.set({ past: [], future: [] });
    review.setChoices(choices);
    isRecalling = false;
    stored = states();
    for (const [track, state] of found) stored.set(track, JSON.stringify(state));
    return notGiven;
  }

  function remember() {
    show();
    if (isRecalling) return;
    const before = stored;
    stored = states();
    const writes = [...stored].flatMap(([track, json]) =>
      json === before.get(track) ? [] : store.write(track, json),
    );
    isStored = false;
    Promise.all(writes).then(() => (isStored = true), warn);
  }

  byId("save").onclick = () => {
    saved = review.choices;
    const href = URL.createObjectURL(new Blob([file.write(saved)], { type: "text/csv" }));
    make("a", { href, download: data.saveAs }).click();
    remember();
    announce(
      `Your browser is saving ${data.saveAs}, with all the choices on this page.`,
      "Give the newest such file to every later run, with --overrides or, in Python, overrides=.",
      data.hasAllEarlier
        ? ""
        : "Keep the file that the run was given too, as this page does not know all of it.",
    );
  };

  byId("load").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    const [chosen] = target.files;
    try {
      const loaded = file.read(await chosen.arrayBuffer());
      const results = loaded.filter((choice) => !isTick(choice));
      const spans = results.map((choice) => review.locate(choice));
      const strays = spans.filter((span) => !span || !review.tally([span]).fixes).length;
      review.change(file.join(review.choices, loaded));
      announce(
        `Loaded ${sayMany(results.length, "choice")} from ${chosen.name}.`,
        strays ? `Matching no fix on this page, but saved with the rest: ${sayCount(strays)}.` : "",
      );
    } catch (error) {
      announce(`Nothing was loaded from ${chosen.name}.`, error.message);
    }
    target.value = "";
  };

  byId("undo").onclick = () => review.travel(review.past, review.future);
  byId("redo").onclick = () => review.travel(review.future, review.past);
  addEventListener("beforeunload", (event) => !isStored && isUnsaved() && event.preventDefault());
  // From another tab. What the store lacks as yet must not be lost to it.
  addEventListener("storage", ({ key }) => ENTRY.test(key) && isStored && recall());

  const notGiven = await recall();
  review.on(["choices"], remember);
  show();
  const sentences = [
    isUnsaved() && "Your choices are as you left them. They are not yet saved to a file.",
    notGiven &&
      `This run lacks ${sayMany(notGiven, "line")} of the file that you saved earlier. ` +
        "If you did not mean that, run again with --overrides, or Load the file.",
  ].filter(Boolean);
  if (sentences.length) announce(...sentences);
}
