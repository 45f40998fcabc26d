/**
 * Builds the widget, the client library, the app's page and the console into the Python package, to be served from any
 * path under a strict content security policy. `--mode console` builds the console alone.
 */

import { defineConfig, type EnvironmentOptions, type Plugin, type Rolldown } from "vite";

// Node's types would be a dependency for the sake of these few calls.
declare const process: { getBuiltinModule<Name extends keyof Builtins>(name: Name): Builtins[Name] };
interface Builtins {
  fs: {
    readFileSync(path: URL, encoding: "utf8"): string;
    rmSync(path: string, options: { recursive: true; force: true }): void;
  };
  zlib: { gzipSync(data: string | Uint8Array, options: { level: number }): Uint8Array };
}

const read = (path: string) => process.getBuiltinModule("fs").readFileSync(new URL(path, import.meta.url), "utf8");

/** An element of the page that is named `currentScript` must not choose where the chunks come from. */
const FIND_SCRIPT = `
  const SCRIPT = Reflect.get(Document.prototype, "currentScript", document)?.src;
  if (!SCRIPT) throw new Error('Antiphon: load widget.js with <script src="…">, and not as a module.');`;

/** The files of the chunks that load on demand, by folder. They are built first, because the others refer to them. */
const chunks: Record<string, string> = {};

const NOTICES = [
  ["widget.js includes marked.", "marked/LICENSE"],
  ["The charts are drawn by Chart.js.", "chart.js/LICENSE.md"],
  ["Chart.js includes @kurkle/color.", "@kurkle/color/LICENSE"],
  ["The diagrams are drawn by Mermaid.", "@mermaid-js/core/LICENSE"],
  ["Mermaid has these notices.", "@mermaid-js/core/THIRD_PARTY_NOTICES"],
];

/** A classic script cannot share modules with a chunk, so each script is built alone. */
function script(input: string, output: Rolldown.OutputOptions): EnvironmentOptions {
  return {
    consumer: "client",
    build: { emptyOutDir: false, rolldownOptions: { input, output, preserveEntrySignatures: "strict" } },
  };
}

/** A browser resolves no relative import from another origin's classic script, so the widget's is made absolute. */
const onDemand: Plugin = {
  name: "on-demand",
  apply: "build",
  enforce: "pre",
  transform: (code) => code.replace(/import\("\.\.\/(call|figures)"\)/, "importChunk_$1()"),
  renderChunk(code) {
    const address = (file = "") =>
      this.environment.name === "widget" ? `new URL("${file}", SCRIPT).href` : `"./${file}"`;
    return code.replace(/importChunk_(\w+)\(\)/g, (_, folder) => `import(${address(chunks[folder])})`);
  },
};

/** marked ends by making its default instance, which would keep its whole HTML renderer in the widget. */
const lexerOnly: Plugin = {
  name: "lexer-only",
  apply: "build",
  applyToEnvironment: ({ name }) => name !== "console",
  transform(code, id) {
    if (!id.endsWith("/marked.esm.js")) return undefined;
    const ending = /var [\w$]+=new [\w$]+;function [\w$]+\([\w$,]+\)\{return [\w$]+\.parse\(.*?([\w$]+) as Lexer\b.*/s;
    if (!ending.test(code)) this.error("marked no longer ends as the lexer-only plugin expects.");
    return { code: code.replace(ending, "export{$1 as Lexer};"), map: null };
  },
};

const companions: Plugin = {
  name: "types-licences-and-gzip",
  generateBundle: {
    order: "post",
    handler(_, bundle) {
      const emit = (fileName: string, source: string | Uint8Array) =>
        this.emitFile({ type: "asset", fileName, source });
      if (this.environment.name === "widget") {
        emit("widget.d.ts", read("src/widget/api.ts"));
        emit("client.d.ts", read("src/client/api.ts"));
        const notices = NOTICES.map(([heading, file]) => `${heading}\n\n${read(`node_modules/${file}`)}`);
        emit("assets/licences.txt", notices.join("\n\n"));
      }
      for (const [name, file] of Object.entries(bundle)) {
        const content = file.type === "chunk" ? file.code : file.source;
        emit(`${name}.gz`, process.getBuiltinModule("zlib").gzipSync(content, { level: 9 }));
      }
    },
  },
};

export default defineConfig({
  base: "./",
  worker: { format: "es" },
  plugins: [onDemand, lexerOnly, companions],
  build: {
    outDir: "../antiphon/channels/static",
    emptyOutDir: true,
    // The policy allows no script from a data: URL.
    assetsInlineLimit: 0,
    modulePreload: false,
  },
  environments: {
    console: {
      consumer: "client",
      build: {
        emptyOutDir: false,
        assetsDir: "console/assets",
        license: { fileName: "console/assets/licences.txt" },
        rolldownOptions: {
          input: "console/index.html",
          // React's libraries begin with "use client", which means nothing here.
          onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)),
          output: { postBanner: "/*! For the licences of what this includes, see licences.txt */" },
        },
      },
    },
    voice: script("src/call/index.ts", { entryFileNames: "assets/voice-[hash].js" }),
    figures: script("src/figures/index.ts", {
      entryFileNames: "assets/figures-[hash].js",
      chunkFileNames: "assets/[name]-[hash].js",
      postBanner: "/*! For the licences of Chart.js and Mermaid, see licences.txt */",
    }),
    library: script("src/client/index.ts", { entryFileNames: "client.js" }),
    widget: script("src/widget/main.ts", {
      entryFileNames: "widget.js",
      format: "iife",
      intro: FIND_SCRIPT,
      postBanner: "/*! Includes marked, (c) MarkedJS and Christopher Jeffrey, MIT licence: see assets/licences.txt */",
    }),
  },
  builder: {
    sharedConfigBuild: true,
    async buildApp(builder) {
      const build = async (name: string) => {
        const environment = builder.environments[name];
        return (environment && (await builder.build(environment))) as Rolldown.RolldownOutput;
      };
      if (builder.config.mode === "console") {
        process
          .getBuiltinModule("fs")
          .rmSync(`${builder.config.build.outDir}/console`, { recursive: true, force: true });
        await build("console");
        return;
      }
      // Vite's name for the environment that builds index.html. It empties the folder.
      await build("client");
      chunks.call = (await build("voice")).output[0].fileName;
      chunks.figures = (await build("figures")).output[0].fileName;
      await build("library");
      await build("widget");
      await build("console");
    },
  },
});
