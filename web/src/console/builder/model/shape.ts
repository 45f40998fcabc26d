/** An app's JSON Schema, with its references followed. docs/builder.md says what the `x-` keywords mean. */

import { at, entriesOf, type Group, isGroup, type Json, keysOf, type Path } from "../../json";

export type Look = "next" | "error" | "branch" | "loop" | "handoff" | "uses";

export interface Variety {
  title: string;
  start: Group;
  keys: string[];
  file_only: boolean;
}

export interface Schema {
  $defs?: Record<string, Schema>;
  $ref?: string;
  anyOf?: Schema[];
  type?: string | string[];
  title?: string;
  description?: string;
  default?: Json;
  const?: Json;
  enum?: string[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  propertyNames?: Schema;
  items?: Schema;
  minimum?: number;
  maximum?: number;
  "x-control"?: string;
  "x-rows"?: number;
  "x-secret"?: boolean;
  "x-reads"?: string[];
  "x-names"?: string[];
  "x-way"?: Look;
  "x-file-only"?: boolean;
  "x-fixed"?: boolean;
  "x-when"?: Record<string, Json[]>;
  "x-first"?: string[];
  "x-hidden"?: string[];
  "x-summary"?: string[];
  "x-kinds"?: Variety[];
  "x-shorthand"?: string;
  "x-implied"?: Group;
  "x-first-name"?: string;
  "x-pages"?: [title: string, keys: string[]][];
}

export const spoken = (word: string) => word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");

const typeOf = (value: Json) => (Array.isArray(value) ? "array" : isGroup(value) ? "object" : typeof value);

/** JSON Schema has two ways to write a choice of types, and one can hold the other. */
function choicesIn({ anyOf = [], type }: Schema): Schema[] {
  if (Array.isArray(type)) return type.map((each) => ({ type: each }));
  return anyOf.flatMap((option) => (Array.isArray(option.type) ? choicesIn(option) : [option]));
}

export class Shape {
  readonly schema: Schema;
  readonly nullable: boolean;
  readonly #defs: Record<string, Schema>;
  #properties?: Map<string, Shape>;
  #options?: Shape[];

  constructor(given: Schema, defs = given.$defs ?? {}) {
    const { anyOf: _, type, ...outer } = given;
    const choices = choicesIn(given);
    const options = choices.length ? choices.filter(({ type }) => type !== "null") : type ? [{ type }] : [];
    const own: Schema = options.length > 1 ? { ...outer, anyOf: options } : { ...options[0], ...outer };
    // A class's name and docstring are for those who write the file.
    const { title: _title, description: _about, ...named } = defs[own.$ref?.split("/").at(-1) ?? ""] ?? {};
    this.schema = { ...named, ...own };
    this.nullable = options.length < choices.length;
    this.#defs = defs;
  }

  /** Of a group of settings: the common ones first. */
  get properties(): Map<string, Shape> {
    const { properties = {}, "x-first": first = [] } = this.schema;
    const keys = new Set([...first.filter((key) => key in properties), ...Object.keys(properties)]);
    this.#properties ??= new Map(
      [...keys].map((key) => [key, this.#inner({ title: spoken(key), ...properties[key] })]),
    );
    return this.#properties;
  }

  /** Of a list's items, or the values of a mapping from names. */
  get each(): Shape | undefined {
    const each = this.schema.items ?? this.schema.additionalProperties;
    return typeof each === "object" ? this.#inner(each) : undefined;
  }

  get options(): Shape[] {
    this.#options ??= (this.schema.anyOf ?? []).map((option) => this.#inner(option));
    return this.#options;
  }

  /** Itself or its option, whichever is a list. */
  get list(): Shape | undefined {
    return [this, ...this.options].find(({ schema }) => schema.type === "array");
  }

  get takesAnything(): boolean {
    return !(this.schema.type || this.schema.anyOf || this.schema.enum);
  }

  takes(value: Json): boolean {
    const { type, "x-shorthand": shorthand } = this.schema;
    if (this.options.length) return this.options.some((option) => option.takes(value));
    if (shorthand && typeof value === "string") return true;
    return this.takesAnything || typeOf(value) === (type === "integer" ? "number" : type);
  }

  /** The option that the value is one of. */
  fitting(value: Json | undefined): Shape {
    const score = (option: Shape) =>
      option.properties.size ? keysOf(value).filter((key) => option.properties.has(key)).length : 0.5;
    const possible = this.options.filter((option) => value != null && option.takes(value));
    return possible.toSorted((one, other) => score(other) - score(one))[0] ?? this;
  }

  /** One of its options, under its own title, description and default. */
  narrowed(option: Shape): Shape {
    const { anyOf: _, ...own } = this.schema;
    return new Shape({ ...option.schema, ...own }, this.#defs);
  }

  /** Every value within, each with its shape. A setting that is absent comes with `undefined`. */
  *walk(value: Json | undefined, path: Path = []): Generator<[Path, Shape, Json | undefined]> {
    const shape = this.fitting(value);
    yield [path, shape, value];
    if (shape.properties.size) {
      if (!isGroup(value)) return;
      for (const [key, inner] of shape.properties) yield* inner.walk(at(value, key), [...path, key]);
    } else {
      const each = shape.each ?? shape;
      const parts = Array.isArray(value) ? [...value.entries()] : entriesOf(value);
      for (const [key, inner] of parts) yield* each.walk(inner, [...path, key]);
    }
  }

  /** Every text inside a template is one too. */
  #inner(schema: Schema): Shape {
    const reads = this.schema["x-reads"];
    return new Shape(reads ? { "x-reads": reads, ...schema } : schema, this.#defs);
  }
}
