/** Derives from a site's colour the colours that stay legible on it and beside it. */

export type Rgb = number[];

/** WCAG's ratio for ordinary text, with a little to spare for rounding. */
const LEGIBLE = 4.55;
/** That ratio looks dim on a dark surface. */
const LEGIBLE_ON_DARK = 6;
/** Of the surfaces in frame.css, the one that is hardest to read on in each theme. */
const LIGHT_SURFACE = [241, 242, 245];
const DARK_SURFACE = [41, 44, 51];

/** Reads an opaque colour as CSS writes it, by name, in hexadecimal, or with `rgb()` or `hsl()`. */
export function readColour(written: string): Rgb | undefined {
  const pen = document.createElement("canvas").getContext("2d");
  if (!pen) return undefined;
  pen.fillStyle = "transparent";
  pen.fillStyle = written;
  return /^#(..)(..)(..)$/
    .exec(pen.fillStyle)
    ?.slice(1)
    .map((pair) => Number.parseInt(pair, 16));
}

/** `on` is for text on the colour, and `ink` is the nearest shade of it that can itself be read as text. */
export function palette(accent: Rgb, dark: boolean): Record<"accent" | "on" | "ink", Rgb> {
  const white = [255, 255, 255];
  let ink = accent;
  while (dark ? contrast(ink, DARK_SURFACE) < LEGIBLE_ON_DARK : contrast(ink, LIGHT_SURFACE) < LEGIBLE) {
    ink = ink.map((part) => (dark ? Math.ceil(part + (255 - part) / 16) : Math.floor(part * 0.94)));
  }
  return { accent, on: contrast(accent, white) < LEGIBLE ? [0, 0, 0] : white, ink };
}

function contrast(one: Rgb, other: Rgb): number {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

function luminance(colour: Rgb): number {
  const [red = 0, green = 0, blue = 0] = colour.map((part) =>
    part < 11 ? part / 3294.6 : ((part / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
