/** Shows a file as its name or its picture, and saves it when asked. */

import type { Attachment } from "../client";
import { make } from "./dom";
import { button, icon } from "./icons";
import { sizeIn, type Words } from "./words";

export interface Downloads {
  download(file: Attachment): Promise<Blob>;
  failed(problem: unknown): void;
}

export const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
/** Twice the size at which a picture is shown, for dense screens. */
const PREVIEW_PX = 480;
const SAVING_MS = 60_000;
/** Names tend to differ at the end, so a long one is cut short before this many characters. */
const ENDING = 8;

export function describeFile({ name, size }: Attachment, words: Words): Node[] {
  // Without its unseen characters, a name cannot turn "gnp.exe" round into "exe.png".
  const letters = [...name.replace(/\p{C}/gu, "")];
  const ending = letters.length > 2 * ENDING && letters.splice(-ENDING).join("");
  const shown = make("bdi", {}, make("b", {}, letters.join("")), ending);
  return [icon("file"), make("span", {}, shown, make("small", {}, sizeIn(words, size)))];
}

/** `current` is asked each time, because a file gets its id only once it has been sent. */
export function savableFile(current: () => Attachment, words: Words, { download, failed }: Downloads): HTMLElement {
  const file = current();
  const chip = button("file", () => download(current()).then((blob) => save(blob, file.name), failed));
  chip.append(...describeFile(file, words), icon("save"));
  chip.title = words.save(chip.querySelector("bdi")?.textContent ?? "");
  preview(chip, file.type, () => download(current()));
  return chip;
}

/** Draws a picture once it is in view. A canvas, unlike an image, needs nothing of the page's policy. */
export function preview(chip: HTMLElement, type: string, read: () => Promise<Blob>): void {
  if (!PICTURE.test(type)) return;
  const draw = async () => {
    const picture = await createImageBitmap(await read());
    const scale = Math.min(1, PREVIEW_PX / Math.max(picture.width, picture.height));
    const [width, height] = [Math.ceil(picture.width * scale), Math.ceil(picture.height * scale)];
    const canvas = make("canvas", { width, height });
    const pen = canvas.getContext("2d");
    if (pen) Object.assign(pen, { imageSmoothingQuality: "high" }).drawImage(picture, 0, 0, width, height);
    picture.close();
    chip.prepend(canvas);
  };
  const watcher = new IntersectionObserver((sightings) => {
    if (!sightings.some(({ isIntersecting }) => isIntersecting)) return;
    watcher.disconnect();
    // What cannot be drawn is still shown by name, and pressing it tells why it cannot be had.
    draw().catch(() => {});
  });
  watcher.observe(chip);
}

/** A blob has the host page's origin, so it is given a type that no browser opens as a document. */
function save(blob: Blob, name: string): void {
  const href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}
