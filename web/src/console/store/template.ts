/** The templates as the API gives them, in the language that the URL names. */

import { BookOpen, CalendarClock, GraduationCap, type LucideIcon, PhoneCall, Sparkles } from "lucide-react";
import { query, useApi } from "../api";
import { useSearch } from "../router";
import { languageName } from "../ui";

export interface Constant {
  name: string;
  group: "app" | "delivery" | "model";
  question: string;
  type: "text" | "number" | "choice" | "url" | "phone" | "timezone" | "time" | "hours" | "weekdays";
  default: string | null;
  choices: Record<string, string>;
  within: [number, number] | null;
  example: string | null;
  secret: boolean;
  only_if: Record<string, string>;
}

export interface Template {
  name: string;
  title: string;
  description: string;
  constants: Constant[];
}

export function useTemplates() {
  const [chosen, setLanguage] = useSearch("language");
  const language = chosen || (navigator.language.startsWith("ru") ? "ru" : "en");
  const templates = useApi<{ templates: Template[]; languages: string[] }>(`/templates${query({ language })}`, {
    keepPrevious: true,
  });
  const languages = (templates.data?.languages ?? [language]).map((value) => ({ value, label: ownName(value) }));
  return { templates, language, languages, setLanguage };
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

const ownName = (code: string) => capitalised(languageName(code, code));

const ICONS: Record<string, LucideIcon> = {
  "knowledge-base": BookOpen,
  "phone-receptionist": PhoneCall,
  "project-watcher": CalendarClock,
  "staff-quiz": GraduationCap,
};

export const iconOf = (template: Template) => ICONS[template.name] ?? Sparkles;
