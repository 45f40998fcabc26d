/** Builds the page into the Python package, to be served from any path under a strict content security policy. */

import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  worker: { format: "es" },
  build: {
    outDir: "../antiphon/channels/static",
    emptyOutDir: true,
    // The policy allows no script from a data: URL.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
  },
});
