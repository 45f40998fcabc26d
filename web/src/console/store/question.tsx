/** The control for one of a template's constants. The server reads the text, as it does a terminal's. */

import { type ComponentProps, useId } from "react";
import { Choices, Field, Input, TimeZones } from "../ui";
import { type Constant, capitalised } from "./template";

const HINTS: Partial<Record<Constant["type"], string>> = {
  weekdays: "A span or a list, such as mon-fri, or mon, wed, sat.",
  hours: "On the 24-hour clock, such as 9:00-13:00, 14:00-17:00.",
  time: "On the 24-hour clock, such as 9:00 or 17:30.",
  timezone: "Begin to type a city, such as London.",
  phone: "With its country code.",
};

const KEYBOARDS: Partial<Record<Constant["type"], ComponentProps<"input">["inputMode"]>> = {
  number: "numeric",
  url: "url",
  phone: "tel",
};

interface Props {
  constant: Constant;
  language: string;
  value: string;
  error: string | undefined;
  onChange(value: string): void;
}

export function Question({ constant, language, value, error, onChange }: Props) {
  const { question, type, choices, within, example, secret } = constant;
  const zones = useId();
  if (type === "choice") {
    const options = Object.entries(choices).map(([value, words]) => ({ value, label: capitalised(words) }));
    return (
      <div lang={language}>
        <Choices label={question} value={value} options={options} onChange={onChange} />
      </div>
    );
  }
  const hints = [
    within && `From ${within[0]} to ${within[1]}.`,
    HINTS[type],
    example && `Like ${example}.`,
    secret && "It is kept encrypted, as a secret variable.",
  ];
  return (
    <Field label={<span lang={language}>{question}</span>} hint={hints.filter(Boolean).join(" ")} error={error}>
      <Input
        type={secret ? "password" : "text"}
        autoComplete={secret ? "new-password" : "off"}
        inputMode={KEYBOARDS[type]}
        list={type === "timezone" ? zones : undefined}
        placeholder={constant.default ?? undefined}
        required={constant.default === null}
        value={value}
        onChange={onChange}
      />
      {type === "timezone" && <TimeZones id={zones} />}
    </Field>
  );
}
