// Save, load and undo, and taking up where the last sitting left off.

async function setUpSaving(review, file) {
  const { data, earlier } = review,
    store = new Store(data.identity);
  let saved = file.write(earlier), // The file that the reviewer has, as far as we know.
    withdrawn = [], // Lines that a run was given, and that must not come back with its page.
    isStored = true,
    isRecalling = false;
  const isUnsaved = () => file.write(review.choices) !== saved;

  function show() {
    const count = review.choices.length;
    byId("save").textContent = count ? `Save ${sayMany(count, "choice")}` : "Save choices";
    byId("save").disabled = !count && !isUnsaved();
    byId("save").classList.toggle("primary", isUnsaved());
    byId("undo").disabled = !review.past.length;
    byId("redo").disabled = !review.future.length;
  }

  function warn() {
    byId("forgetful").hidden = false;
  }

  async function recall() {
    const state = await store.read().catch(() => (warn(), {}));
    if (!state.choices) return;
    withdrawn = state.withdrawn;
    const known = new Set([...withdrawn, ...state.choices.map((choice) => file.line(choice))]);
    const fresh = earlier.filter((choice) => !known.has(file.line(choice)));
    const choices = [...fresh, ...state.choices];
    if (state.isSaved && !fresh.length) saved = file.write(choices);
    isRecalling = true;
    review.set({ past: [], future: [], reviewed: new Set(state.reviewed) });
    review.setChoices(choices);
    isRecalling = false;
  }

  function remember() {
    show();
    if (isRecalling) return;
    const { choices, reviewed } = review;
    const lines = new Set(choices.map((choice) => file.line(choice)));
    const given = new Set([...withdrawn, ...earlier.map((choice) => file.line(choice))]);
    withdrawn = [...given].filter((line) => !lines.has(line));
    isStored = false;
    store
      .write({ choices, withdrawn, reviewed: [...reviewed], isSaved: !isUnsaved() })
      .then(() => (isStored = true), warn);
  }

  byId("save").onclick = () => {
    saved = file.write(review.choices);
    const href = URL.createObjectURL(new Blob([saved], { type: "text/csv" }));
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
      const spans = loaded.map((choice) => review.locate(choice));
      const strays = spans.filter((span) => !span || !review.tally([span]).fixes).length;
      review.change(file.join(review.choices, loaded));
      announce(
        `Loaded ${sayMany(loaded.length, "choice")} from ${chosen.name}.`,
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
  addEventListener("storage", ({ key }) => key === store.name && recall()); // From another tab.

  await recall();
  review.on(["choices", "reviewed"], remember);
  show();
  if (isUnsaved()) announce("Your choices are as you left them. They are not yet saved to a file.");
}
