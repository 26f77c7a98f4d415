// Every page works without this script. It adds the clock, three counts, the end of a wait, and
// the automatic return.

function timeAnswers(form) {
  const counts = { tab_leaves: 0, pastes: 0, automated: Number(navigator.webdriver === true) };
  let shownAt = null;
  // `load` waits for the pictures.
  addEventListener("load", () => (shownAt = performance.now()));
  addEventListener("paste", () => counts.pastes++);
  // Following one of the page's own links is not leaving it.
  let followedAt = -Infinity;
  addEventListener("click", ({ target }) => target.closest("a") && (followedAt = performance.now()));
  document.addEventListener("visibilitychange", () => {
    counts.tab_leaves += document.hidden && performance.now() - followedAt > 2000;
  });
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, count] of Object.entries(counts)) formData.set(name, count);
    if (shownAt !== null) formData.set("seconds", ((performance.now() - shownAt) / 1000).toFixed(3));
  });
}

// The server decides whether the wait is over. This only asks it at the right moment.
function awaitAdvice(form) {
  const [button, bar] = ["[name=reveal]", ".held progress"].map((part) => form.querySelector(part));
  const [start, length] = [performance.now(), form.dataset.wait * 1000];
  [button.hidden, bar.hidden] = [true, false];
  setInterval(() => (bar.value = (performance.now() - start) / length), 100);
  setTimeout(() => {
    button.hidden = false;
    form.requestSubmit(button);
  }, length);
}

function returnSoon(control) {
  // Someone who came Back from the recruiter wants to see this page.
  if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") return;
  const note = document.getElementById("returning");
  const timer = setTimeout(() => control.click(), control.dataset.after * 1000);
  const stay = () => {
    clearTimeout(timer);
    note.hidden = true;
  };
  note.hidden = false;
  note.querySelector("button").addEventListener("click", stay);
  control.addEventListener("click", stay);
}

document.querySelectorAll("form[data-timed]").forEach(timeAnswers);
document.querySelectorAll("form[data-wait]").forEach(awaitAdvice);
document.querySelectorAll("#return").forEach(returnSoon);
