// Where a person was on each page of the tab's history, so that Back and Forward return there.
const places = new Map();
let entry;
history.scrollRestoration = "manual";

const linksTo = (href) => [...document.querySelectorAll("main a")].filter((link) => link.getAttribute("href") === href);

/** Call it when the address has changed, and the last page is still shown. It returns the place to go back to, if any. */
export function leave() {
  const left = entry;
  const link = document.activeElement?.closest("main a");
  const href = link?.getAttribute("href");
  if (!document.querySelector("main").ariaBusy) {
    places.set(left, { scroll: scrollY, href, nth: linksTo(href).indexOf(link), top: link?.getBoundingClientRect().top });
  }
  entry = history.state?.entry ?? Math.random();
  history.replaceState({ ...history.state, entry }, "");
  return entry === left ? undefined : places.get(entry);
}

/** Puts the window and the keyboard where they were, or else at what the page was opened for. */
export function arrive(page, place) {
  scrollTo(0, 0);
  const first = page.querySelector("[data-focus]") ?? page.parentElement;
  first.focus({ preventScroll: true });
  page.arrive?.();
  const link = place && linksTo(place.href)[place.nth];
  const cited = document.activeElement === first && page.querySelector("article .cited");
  if (cited && cited.tabIndex < 0) cited.tabIndex = -1;
  (link || cited || null)?.focus({ preventScroll: true });
  // By the link if there is one, since what is above it may have changed.
  if (link) scrollBy(0, link.getBoundingClientRect().top - place.top);
  else if (place) scrollTo(0, place.scroll);
}
