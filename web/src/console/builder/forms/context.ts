/** What every control of a form is given. */

import { createContext, useContext } from "react";
import type { Group, Json, Path } from "../../json";
import type { Palette } from "../model/palette";
import type { Problem } from "../model/problems";
import type { Shape } from "../model/shape";

export interface McpFunction {
  name: string;
  description: string;
}

export interface Form {
  palette: Palette;
  definition: Group;
  problems: Problem[];
  variables: string[];
  /** Of the MCP servers that have answered, by tool. */
  functions: Map<string, McpFunction[]>;
  askForFunctions(tool: string): Promise<void>;
  /** Of an entry that others name. */
  rename(id: string, to: string): void;
}

export const FormContext = createContext<Form | null>(null);
export const useForm = () => useContext(FormContext) as Form;

export interface SettingProps {
  shape: Shape;
  path: Path;
  value: Json | undefined;
  /** `undefined` leaves it to its default. */
  onChange(value: Json | undefined): void;
  label: string;
  required?: boolean;
  /** Its label is only read aloud. */
  bare?: boolean;
}
