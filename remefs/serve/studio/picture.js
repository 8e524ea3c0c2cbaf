// Pictures from the vault. They reach the page only as data in an <img>, where nothing runs and nothing is fetched.
import { call } from "./api.js";
import { h, nameOf, put } from "./dom.js";

export const isPicture = (path) => /\.(png|jpe?g|jfif|gif|webp|bmp|avif|tiff?|svg)$/i.test(path ?? "");
const LONGEST_SIDE = 4096;
const waiting = new WeakMap();
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    waiting.get(target)();
  }
}, { rootMargin: "400%" });

/** Does the work once the element is near the screen. */
export function whenNear(element, work) {
  waiting.set(element, work);
  watcher.observe(element);
  return element;
}

async function decoded(src) {
  const image = h("img", { src });
  await image.decode().catch(() => Promise.reject(new Error("it is not a valid picture")));
  return image;
}

/** An SVG becomes pixels, since "Open image in new tab" would let it run. Its text colour suits both themes. */
async function flattened(data) {
  const drawing = await decoded(`data:image/svg+xml;base64,${btoa(atob(data).replaceAll("currentColor", "#7b837f"))}`);
  const [width, height] = [drawing.naturalWidth || 300, drawing.naturalHeight || 150];
  const scale = Math.min(Math.max(2, 600 / width), LONGEST_SIDE / Math.max(width, height));
  const canvas = h("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  canvas.getContext("2d").drawImage(drawing, 0, 0, canvas.width, canvas.height);
  return Object.assign(await decoded(canvas.toDataURL()), { width });
}

/** The picture, or words that say why there is none. */
export async function drawn({ path, url, text, width, height }) {
  const alt = text || (path ? nameOf(path) : "A picture");
  try {
    const { type, data } = path ? await call("picture", { path }) : {};
    const image = await (type === "image/svg+xml" ? flattened(data) : decoded(url ?? `data:${type};base64,${data}`));
    if (width) image.width = width;
    if (width && height) image.style.aspectRatio = `${width} / ${height}`;
    return Object.assign(image, { alt });
  } catch (error) {
    return h("span.absent", `${alt} is not shown: ${error.message}`);
  }
}

export function picture(block) {
  const place = h("span.picture");
  return whenNear(place, async () => put(place, await drawn(block)));
}
