(() => {
  const section = document.getElementById("samples");
  if (!section) return;
  const [large, enlarged, filters, chooser] =
    ["large", "enlarged", "filters", "chooser"].map((id) => document.getElementById(id));
  const cards = [...section.querySelectorAll(".card")].map((element) => ({ element, ...JSON.parse(element.dataset.card) }));
  const classNames = new Map([...chooser.elements.new.options].map((option) => [option.value, option.text]));
  const KEYS = {
    k: "keep", d: "drop", r: "repair", c: "choose", u: "undo", l: "overlay", s: "save",
    arrowleft: "previous", arrowright: "next", enter: "open",
  };
  const undoable = [];
  let current = null;
  let isUnsaved = false;

  // Storage. Each card has an entry of its own, so that two tabs do not overwrite each other.

  const storageKey = (card) => `labelguard:${section.dataset.dataset}:${card.key}`;
  const forgetful = document.getElementById("forgetful");

  function withStorage(use) {
    try {
      use(localStorage);
    } catch {
      forgetful.hidden = false;
    }
  }

  function load() {
    withStorage((storage) => {
      for (const card of cards) card.choice = JSON.parse(storage.getItem(storageKey(card)));
    });
    cards.forEach(showChoice);
    backUp();
    refresh();
  }

  // On a busy machine, Chromium may give a local file an empty storage that keeps nothing. The tab's history
  // outlasts a reload even then, so it has a copy.
  function backUp() {
    const entries = cards.filter((card) => card.choice).map((card) => [storageKey(card), JSON.stringify(card.choice)]);
    try {
      history.replaceState(entries, "");
    } catch {
      // Browsers limit how often this may change. The next decision copies all of them again.
    }
  }

  function restore() {
    withStorage((storage) => {
      for (const [key, choice] of history.state ?? []) {
        if (storage.getItem(key) === null) storage.setItem(key, choice);
      }
    });
  }

  function setChoice(card, choice) {
    card.choice = choice;
    isUnsaved = true;
    withStorage((storage) =>
      choice ? storage.setItem(storageKey(card), JSON.stringify(choice)) : storage.removeItem(storageKey(card)));
    showChoice(card);
    backUp();
  }

  // Showing.

  function describeRepair(card, map) {
    if (!map) return card.realignment;
    const pairs = map.split(",").map((pair) => pair.split("=").map((id) => classNames.get(id) ?? id));
    const isSwap = pairs.length === 2 && pairs[0][0] === pairs[1][1] && pairs[0][1] === pairs[1][0];
    return isSwap ? `swap ${pairs[0].join(" and ")}` : pairs.map((pair) => pair.join(" → ")).join(", ");
  }

  function repairCaption(card) {
    return card.suggestion === null ? "Repair…" : `Repair: ${describeRepair(card, card.suggestion)}`;
  }

  function describeChoice(card) {
    if (!card.choice) return "";
    const { decision, map } = card.choice;
    return decision === "repair" ? `repair: ${describeRepair(card, map)}` : decision;
  }

  function showChoice(card) {
    card.element.dataset.decision = card.choice?.decision ?? "";
    card.element.querySelector(".decision").textContent = describeChoice(card);
    for (const button of card.element.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.dataset.action === card.choice?.decision);
    }
  }

  function matches(card) {
    const wanted = Object.fromEntries(new FormData(filters));
    return (!wanted.class || card.classes.includes(Number(wanted.class)))
      && (!wanted.split || card.split === wanted.split)
      && (!wanted.reason || card.reasons.includes(wanted.reason))
      && (!wanted.decision || (card.choice?.decision ?? "undecided") === wanted.decision);
  }

  const nameOf = (card) => card.path.split("/").pop();
  const shownCards = () => cards.filter((card) => !card.element.hidden);
  const canChoose = (card) => card.canBeNamed && card.showsClasses && classNames.size > 2;
  const canRepair = (card) => card.suggestion !== null || canChoose(card);

  function setAll(selector, properties) {
    for (const element of section.querySelectorAll(selector)) Object.assign(element, properties);
  }

  function announce(text) {
    setAll(".announcement", { textContent: text });
  }

  function refresh() {
    for (const card of cards) card.element.hidden = !matches(card) && card !== current;
    document.getElementById("no-match").hidden = shownCards().length > 0;
    const count = (decision) => cards.filter((card) => card.choice?.decision === decision).length;
    const tally = `${count("keep")} keep, ${count("drop")} drop, ${count("repair")} repair, ${count(undefined)} undecided`;
    setAll(".tally", { value: forgetful.hidden ? tally : `${tally}. Lost on reload unless saved` });
    setAll("[data-action=undo]", { ariaDisabled: !undoable.length });
    if (large.open && current) enlarge(current);
  }

  function enlarge(card) {
    const shown = shownCards();
    document.getElementById("position").textContent = `${shown.indexOf(card) + 1} of ${shown.length}`;
    enlarged.replaceChildren(...[".overlays", ".words"].map((part) => card.element.querySelector(part).cloneNode(true)));
    enlarged.dataset.decision = card.element.dataset.decision;
    document.getElementById("suggestion").textContent = repairCaption(card);
    setAll("#large [data-action=repair]", { ariaDisabled: !canRepair(card) });
    setAll("#large [data-action=choose]", { ariaDisabled: !canChoose(card) });
  }

  function goTo(card) {
    current = card;
    closeChooser();
    refresh();
    if (large.open) return;
    card.element.focus({ preventScroll: true });
    card.element.scrollIntoView({ block: "nearest" });
  }

  function closeChooser() {
    if (chooser.contains(document.activeElement)) large.focus();
    chooser.hidden = true;
  }

  function neighbor(step) {
    const shown = shownCards();
    return shown[shown.indexOf(current) + step];
  }

  // Deciding.

  function decide(decision, map = "") {
    if (!current.canBeNamed) return announce("No decision can be made on this one.");
    undoable.push([current, current.choice]);
    setChoice(current, { decision, map });
    const next = neighbor(1);
    announce(`${nameOf(current)}: ${describeChoice(current)}.${next ? "" : " That was the last. Save your decisions."}`);
    goTo(next ?? current);
  }

  function csvCell(text) {
    // A spreadsheet would compute such a cell.
    if (/^[=+\-@\t\r]/.test(text)) text = `'${text}`;
    return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  function spellOut(map) {
    // A bare number could also be a class's name, or its id after a renumbering.
    return map.replace(/[^=,]+/g, (id) => (classNames.has(id) && /^-?\d+$/.test(id) ? `id:${id}` : id));
  }

  const actions = {
    keep: () => decide("keep"),
    drop: () => decide("drop"),
    repair: () => (current.suggestion === null ? actions.choose() : decide("repair", current.suggestion)),
    choose() {
      if (!canChoose(current)) return announce("There is no class to change here.");
      actions.open();
      chooser.reset();
      chooser.elements.old.replaceChildren(...current.classes.map((id) => new Option(classNames.get(`${id}`), id)));
      showChosen();
      chooser.hidden = false;
      chooser.elements[current.classes.length > 1 ? "old" : "new"].focus();
    },
    undo() {
      if (!undoable.length) return;
      const [card, choice] = undoable.pop();
      setChoice(card, choice);
      announce(`${nameOf(card)}: ${describeChoice(card) || "undecided"} again.`);
      goTo(card);
    },
    previous: () => goTo(neighbor(-1) ?? current),
    next: () => goTo(neighbor(1) ?? current),
    overlay: () => document.getElementById("overlay").click(),
    open() {
      current ??= shownCards().find((card) => !card.choice) ?? shownCards()[0];
      if (!current) return;
      if (!large.open) large.showModal();
      large.focus();
      refresh();
    },
    close: () => large.close(),
    save() {
      const decided = cards.filter((card) => card.choice);
      const rows = [["path", "decision", "map"], ...decided.map(({ path, choice }) => [path, choice.decision, spellOut(choice.map)])];
      // Excel needs the byte order mark to read UTF-8.
      const text = `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`;
      const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
      Object.assign(document.createElement("a"), { href, download: "decisions.csv" }).click();
      isUnsaved = false;
      announce(`Saved. Next: ${document.getElementById("command")?.textContent ?? "pass the list on"}`);
    },
  };

  chooser.onsubmit = (event) => {
    event.preventDefault();
    const { old, new: other } = Object.fromEntries(new FormData(chooser));
    decide("repair", event.submitter.name === "swap" ? `${old}=${other},${other}=${old}` : `${old}=${other}`);
  };
  chooser.onchange = showChosen;

  function showChosen() {
    const { old, new: other, change, swap } = chooser.elements;
    if (other.value === old.value) other.value = "";
    for (const option of other.options) option.disabled = option.value === old.value;
    const [first, second] = [old, other].map(({ value }) => (value ? classNames.get(value) : "…"));
    change.firstChild.textContent = `Change all ${first} to ${second}`;
    swap.firstChild.textContent = `Swap ${first} and ${second}`;
  }

  function onChooserKey(event) {
    const { change, swap } = chooser.elements;
    const swaps = event.shiftKey || event.target === swap;
    if (event.key === "Escape") closeChooser();
    else if (event.key === "Enter") chooser.requestSubmit(swaps && !swap.hidden ? swap : change);
    else return;
    event.preventDefault();
  }

  const cardAround = (target) => cards.find((card) => card.element.contains(target));

  function isInSight(card) {
    const { top, bottom } = card.element.getBoundingClientRect();
    return bottom > section.querySelector(".bar").offsetHeight && top < innerHeight;
  }

  document.addEventListener("keydown", (event) => {
    const { target } = event;
    if (chooser.contains(target)) return onChooserKey(event);
    const action = KEYS[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("select, [type=search]") || (action === "open" && target.matches("button, a"))) return;
    const moves = action === "previous" || action === "next";
    const isOnACard = large.open || (cardAround(target) && isInSight(current));
    if ((moves && !isOnACard) || (event.repeat && !moves)) return;
    event.preventDefault();
    // No key decides on a label that is not in sight.
    if (isOnACard || ["open", "undo", "overlay", "save"].includes(action)) return actions[action]();
    actions.open();
    if (large.open) announce(`That key only opened this label. Press ${event.key.toUpperCase()} again if it is the one you mean.`);
  });

  section.addEventListener("focusin", ({ target }) => {
    if (!large.open) current = cardAround(target) ?? current;
  });
  section.addEventListener("click", ({ target }) => {
    const card = cardAround(target);
    current = card ?? current;
    const action = target.closest("[data-action]")?.dataset.action ?? (card && target.closest(".stack") && "open");
    if (action) actions[action]();
  });
  large.addEventListener("close", () => goTo(current));
  filters.onchange = () => {
    current = null;
    refresh();
  };
  addEventListener("storage", load);
  addEventListener("popstate", backUp);
  addEventListener("beforeunload", (event) => {
    if (isUnsaved && !forgetful.hidden) event.preventDefault();
  });

  for (const card of cards.filter((one) => one.canBeNamed)) {
    card.element.append(document.getElementById("card-buttons").content.cloneNode(true));
    const repair = card.element.querySelector("[data-action=repair]");
    repair.textContent = repairCaption(card);
    repair.disabled = !canRepair(card);
    repair.classList.toggle("suggested", card.suggestion !== null);
  }
  // The empty storage is likelier if the page asks before its first frame.
  requestAnimationFrame(() => {
    restore();
    load();
    section.classList.add("ready");
  });
})();
