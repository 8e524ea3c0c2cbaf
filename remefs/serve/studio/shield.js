// A second click never acts on what took the first one's place. Whenever another control
// arrives under a pointer that has clicked and not moved on, that spot is covered for a moment.

const CONTROLS = "a, button, summary, [role=button]";
const RADIUS = 16;
const PAUSE = 700;
const shield = document.createElement("div");
const watcher = new MutationObserver(look);
let spot;
let lowering;

function raise() {
  const size = `${2 * RADIUS}px`;
  Object.assign(shield.style, { position: "fixed", zIndex: 1000, left: `${spot.x - RADIUS}px`, top: `${spot.y - RADIUS}px`, width: size, height: size });
  const top = document.querySelector("dialog:modal") ?? document.body;
  if (shield.parentNode !== top) top.append(shield);
  clearTimeout(lowering);
  lowering = setTimeout(() => shield.remove(), PAUSE);
}

function look() {
  const control = document.elementsFromPoint(spot.x, spot.y).find((element) => element !== shield)?.closest(CONTROLS);
  if (control && control !== spot.control) raise();
  spot.control = control;
}

addEventListener("click", (event) => {
  if (event.target === shield) {
    event.stopPropagation();
    return raise();
  }
  const control = event.detail && event.target.closest(CONTROLS); // A key's click has no detail, and no place.
  if (!control) return;
  spot = { x: event.clientX, y: event.clientY, control };
  watcher.observe(document.body, { childList: true, subtree: true, attributeFilter: ["open", "hidden"] });
}, true);
addEventListener("pointermove", (event) => {
  if (spot && Math.hypot(event.clientX - spot.x, event.clientY - spot.y) > 2 * RADIUS) watcher.disconnect();
});
shield.addEventListener("mousedown", (event) => event.preventDefault()); // The focus stays where it is.
