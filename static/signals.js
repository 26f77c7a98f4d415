// The clock, and the counts that flags rest on. No key, place or clipboard text is ever sent.

// A swipe or a suggestion adds a few words at a stroke, or a phrase of a script without spaces.
const STROKE = { words: 4, characters: 64 };

function timePage(form) {
  // A page that is older than this request for it has been shown before.
  const [{ type } = {}] = performance.getEntriesByType("navigation");
  const reloaded = type === "reload" || form.dataset.age * 1000 > performance.now() + 250;
  let shownAt = null;
  // `load` waits for the pictures.
  addEventListener("load", () => (shownAt = performance.now()));
  form.addEventListener("formdata", ({ formData }) => {
    formData.set("reloaded", Number(reloaded));
    if (shownAt !== null) formData.set("seconds", ((performance.now() - shownAt) / 1000).toFixed(3));
  });
}

function countEvents(form) {
  const texts = [...form.querySelectorAll("textarea:not(.live *), [data-other]")];
  const typed = texts.reduce((sum, text) => sum + text.defaultValue.length, 0);
  const [counts = { tab_leaves: 0, pastes: 0, copies: 0, presses: 0, typed }, keep] = keptFor(form, "counts");
  const count = (name, types, amount = () => 1) => {
    for (const type of types) {
      addEventListener(type, (event) => {
        counts[name] += amount(event);
        keep(counts);
      }, { capture: true });
    }
  };

  // Moving their own words about is part of writing, and quoting the page is part of editing.
  const edits = Boolean(form.querySelector(".draft"));
  const isBox = (target) => target.matches?.("textarea, input:not([type=radio], [type=checkbox], [type=range])");
  let ownWords = null;
  let pastedOwn = false;
  for (const type of ["copy", "cut"]) {
    addEventListener(type, ({ target }) => {
      if (isBox(target)) ownWords = target.value.slice(target.selectionStart, target.selectionEnd);
      else if (edits) ownWords = String(getSelection());
    });
  }
  const spaced = (text) => text?.replace(/\s+/g, " ").trim();
  count("pastes", ["paste"], ({ target, clipboardData }) => {
    pastedOwn = ownWords !== null && spaced(clipboardData?.getData("text")) === spaced(ownWords);
    return Boolean(isBox(target)) && !pastedOwn && !target.closest(".live");
  });
  // Neither an empty selection nor the researcher's mail address is the study's content.
  // Where a model is there to be asked, copying the question for it is part of the task.
  const asksModel = Boolean(form.querySelector(".live"));
  count("copies", ["copy"], ({ target }) => !asksModel && !edits && !isBox(target) && !/^\s*(\S+@\S+)?\s*$/.test(getSelection()));
  // A screen reader or a voice command may send only the click.
  count("presses", ["pointerdown", "keydown", "click"], ({ isTrusted }) => isTrusted);

  // Whoever opens one of the page's links may go back and forth. Sending the form is not leaving.
  let excused = false;
  for (const type of ["click", "auxclick", "contextmenu"]) {
    addEventListener(type, ({ target }) => (excused ||= Boolean(target.closest?.("a"))));
  }
  addEventListener("pagehide", () => (excused = true));
  count("tab_leaves", ["visibilitychange"], () => document.hidden && !excused);

  let before = 0;
  addEventListener("beforeinput", ({ target }) => (before = target.value?.length));
  count("typed", ["input"], ({ target, isTrusted, isComposing, inputType = "" }) => {
    if (!isTrusted || !texts.includes(target)) return 0;
    const added = Math.max(0, target.value.length - before);
    // Input methods, dictation and spelling checkers say what they are, whatever they add.
    if (isComposing || /Composition|Dictation|Replacement/.test(inputType)) return added;
    if (inputType === "insertFromPaste") return pastedOwn ? added : 0;
    if (/^(insertFrom|history)/.test(inputType)) return 0;
    const words = target.value.slice(0, target.selectionEnd).slice(-added).trim().split(/\s+/);
    return added <= STROKE.characters && words.length <= STROKE.words ? added : 0;
  });

  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, total] of Object.entries(counts)) formData.set(name, total);
    formData.set("automated", Number(navigator.webdriver === true));
  });
}

document.querySelectorAll("form[data-timed]").forEach(timePage);
document.querySelectorAll("form[data-timed]").forEach(countEvents);
