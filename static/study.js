// Every page works without this script. It adds the clock, three counts and the automatic return.

function timeAnswers(form) {
  const counts = { tab_leaves: 0, pastes: 0, automated: Number(navigator.webdriver === true) };
  let shownAt = null;
  // `load` waits for the pictures.
  addEventListener("load", () => (shownAt = performance.now()));
  addEventListener("paste", () => counts.pastes++);
  document.addEventListener("visibilitychange", () => (counts.tab_leaves += document.hidden));
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, count] of Object.entries(counts)) formData.set(name, count);
    if (shownAt !== null) formData.set("seconds", ((performance.now() - shownAt) / 1000).toFixed(3));
  });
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
document.querySelectorAll("#return").forEach(returnSoon);
