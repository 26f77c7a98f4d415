// Ties the consent form to its entry in the history, and names the class of device and screen.

// Back loads this page anew. Agreeing or declining there is still the same person's doing, while
// opening the link again, as the next person at a lab's computer does, is someone else's.
function keepVisit(form) {
  const { visit } = form.elements;
  // An address that holds a visit is for browsers without script, and may have been passed on.
  if (new URLSearchParams(location.search).has("visit")) {
    const digits = crypto.getRandomValues(new Uint8Array(32));
    visit.value = Array.from(digits, (byte) => (byte % 16).toString(16)).join("");
  }
  visit.value = history.state?.visit ?? visit.value;
  // With no id in the link, only this mark has Back show the form once the study is full.
  const address = new URL(location);
  if ("noId" in form.dataset) address.searchParams.set("visit", "kept");
  history.replaceState({ visit: visit.value }, "", address);
}

// An id is no secret, so someone who comes again by theirs is known by this tab's earlier visits.
function recallVisits(form) {
  const key = `visits ${location.pathname}`;
  try {
    const earlier = (form.elements.earlier.value = sessionStorage[key] ?? "");
    if (form.id === "resume" && earlier) form.submit();
    form.addEventListener("submit", ({ submitter }) => {
      if (submitter?.value === "agree") sessionStorage[key] = `${earlier} ${form.elements.visit.value}`;
    });
  } catch {
    // A browser can refuse storage, above all to a frame.
  }
}

function describeEquipment(form) {
  form.addEventListener("formdata", ({ formData }) => {
    const narrower = (pixels) => matchMedia(`(max-device-width: ${pixels - 1}px)`).matches;
    const handheld = Math.min(screen.width, screen.height) < 600 ? "phone" : "tablet";
    formData.set("device", matchMedia("(pointer: coarse)").matches ? handheld : "computer");
    formData.set("screen", narrower(600) ? "small" : narrower(1024) ? "medium" : "large");
  });
}

document.querySelectorAll("form:not(#resume)").forEach(keepVisit);
document.querySelectorAll("form").forEach(recallVisits);
document.querySelectorAll("form").forEach(describeEquipment);
