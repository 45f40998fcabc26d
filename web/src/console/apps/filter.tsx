/** The names of the company's apps, and the choice of one that narrows a page. */

import { useApi } from "../api";
import { useMe } from "../me";
import { Select } from "../ui";
import { publishedName } from "./app";

export const appName = (app: string) => (app === publishedName(app) ? app : `${publishedName(app)} (test panel)`);

export function useAppNames(): string[] {
  const { data } = useApi<{ apps: { name: string }[] }>(useMe().can("review") ? "/apps" : null);
  return data?.apps.map(({ name }) => name) ?? [];
}

/** `also` adds names that are not among the apps, such as those of deleted ones. */
export function AppFilter(props: { value: string; also?: string[]; onChange(app: string): void }) {
  const { value, also = [], onChange } = props;
  const names = [...new Set([...useAppNames(), ...also, value])].filter(Boolean);
  const options = [{ value: "", label: "All apps" }, ...names.map((value) => ({ value, label: appName(value) }))];
  return <Select aria-label="App" value={value} onChange={onChange} options={options} />;
}
