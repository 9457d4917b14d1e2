// The review page's keys, and the rule that an item leaves the screen only once the server has its label.
(() => {
  // Nobody reads an item this fast, so a press within this time is the second half of a double press.
  const SETTLE_MS = 300;
  const review = document.getElementById("review");
  const count = document.getElementById("review-count");
  let settling;

  function setReady(ready) {
    clearTimeout(settling);
    review.toggleAttribute("data-ready", ready);
    for (const button of review.querySelectorAll("button")) button.ariaDisabled = String(!ready);
  }

  function showFault(name, text) {
    for (const notice of document.querySelectorAll("[data-fault]")) {
      notice.hidden = notice.dataset.fault !== name;
      if (text && !notice.hidden) notice.textContent = text;
    }
  }

  function explain(xhr) {
    if (xhr.status === 422) showFault("refused", xhr.responseText);
    else showFault([401, 403, 404].includes(xhr.status) ? "session" : "network");
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (target.matches("textarea, input, select")) {
      if (key === "Escape") target.blur();
      return;
    }
    if (key.startsWith("Arrow") && (event.shiftKey || target.matches("[tabindex]"))) return; // selecting, or scrolling
    // Where there is a row for each criterion, the keys belong to the open one.
    const control = review.querySelector(`[aria-keyshortcuts~="${CSS.escape(key)}" i]:not(.ask:not([aria-current]) *)`);
    if (!control) return;
    event.preventDefault();
    if (event.repeat) return;
    if (control.matches("textarea")) control.focus();
    else control.click();
  });

  review.addEventListener("htmx:configRequest", ({ detail }) => {
    detail.headers["X-CSRFToken"] = review.dataset.csrf;
  });

  review.addEventListener("htmx:beforeRequest", (event) => {
    if (!event.target.dataset.step) return;
    if (review.hasAttribute("data-ready")) setReady(false);
    else event.preventDefault();
  });

  // This comes before htmx acts on a redirect, so a sign-in page can neither replace the item nor pass for success.
  review.addEventListener("htmx:beforeOnLoad", (event) => {
    const { xhr } = event.detail;
    if (xhr.getResponseHeader("Review-Accepted")) {
      showFault(null);
      if (count) count.textContent = Math.max(0, Number(count.textContent) + Number(event.target.dataset.step ?? 0));
    } else {
      event.preventDefault();
      explain(xhr);
      setReady(true);
    }
  });

  for (const name of ["htmx:sendError", "htmx:timeout"]) {
    review.addEventListener(name, () => {
      showFault("network");
      setReady(true);
    });
  }

  review.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target !== review) return; // the same item, raw or typeset
    setReady(false);
    settling = setTimeout(setReady, SETTLE_MS, true);
    if (review.getBoundingClientRect().top < 0) review.scrollIntoView();
  });

  // htmx wires up the form on this event too, and its listener came first.
  document.addEventListener("DOMContentLoaded", () => setReady(true));
})();
