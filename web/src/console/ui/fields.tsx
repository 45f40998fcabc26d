/**
 * Form controls. `onChange` gets the value, not the event. A `Field` labels and describes the one control inside it.
 *
 *   <Field label="Name" hint="Part of its address." error={mistake}><Input value={name} onChange={setName} /></Field>
 *   <Select value={role} onChange={setRole} options={["admin", { value: "viewer", label: "Viewer" }]} />
 *   <Switch label="Secret" checked={secret} onChange={setSecret} />     <SearchBox label="Search apps" value onChange />
 *   <Choices label="Model" value onChange options={[{ value, label, hint }]} />      radio buttons drawn as cards
 */

import { Search } from "lucide-react";
import { type ComponentProps, createContext, type ReactNode, useContext, useId } from "react";
import { Message } from "./message";

const Labelled = createContext<{ id?: string; "aria-describedby"?: string; "aria-invalid"?: boolean }>({});

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: string | null;
  optional?: boolean;
  children: ReactNode;
}

export function Field({ label, hint, error, optional, children }: FieldProps) {
  const id = useId();
  const described = error || hint ? `${id}-note` : undefined;
  return (
    <div className="field">
      <div className="spread">
        <label htmlFor={id}>{label}</label>
        {optional && <small>Optional</small>}
      </div>
      <Labelled value={{ id, "aria-describedby": described, "aria-invalid": error ? true : undefined }}>
        {children}
      </Labelled>
      {described && (
        <small id={described} className={error ? "field-error" : undefined} role={error ? "alert" : undefined}>
          <Message>{error || hint}</Message>
        </small>
      )}
    </div>
  );
}

type Control<Tag extends "input" | "textarea" | "select", Value = string> = Omit<ComponentProps<Tag>, "onChange"> & {
  onChange?(value: Value): void;
};

export function Input({ onChange, className = "", ...rest }: Control<"input">) {
  const shared = { className: `control ${className}`, ...useContext(Labelled) };
  return <input {...shared} onChange={(event) => onChange?.(event.target.value)} {...rest} />;
}

export function Textarea({ onChange, className = "", ...rest }: Control<"textarea">) {
  const shared = { className: `control ${className}`, ...useContext(Labelled) };
  return <textarea rows={3} {...shared} onChange={(event) => onChange?.(event.target.value)} {...rest} />;
}

export type Option<Value extends string = string> = Value | { value: Value; label: string; hint?: ReactNode };

const spelt = <Value extends string>(option: Option<Value>) =>
  typeof option === "string" ? { value: option, label: option, hint: undefined } : option;

export function Select<Value extends string = string>(
  props: Control<"select", NoInfer<Value>> & { value?: Value; options: readonly Option<NoInfer<Value>>[] },
) {
  const { onChange, options, className = "", ...rest } = props;
  const shared = { className: `control ${className}`, ...useContext(Labelled) };
  return (
    <select {...shared} onChange={(event) => onChange?.(event.target.value as Value)} {...rest}>
      {options.map(spelt).map(({ value, label }) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

type TickProps = Control<"input", boolean> & { label: ReactNode; hint?: ReactNode };

export function Checkbox({ label, hint, onChange, ...rest }: TickProps) {
  const id = useId();
  return (
    <div className="tick">
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint ? `${id}-note` : undefined}
        onChange={(event) => onChange?.(event.target.checked)}
        {...rest}
      />
      <label htmlFor={id}>{label}</label>
      {hint && <small id={`${id}-note`}>{hint}</small>}
    </div>
  );
}

export const Switch = (props: TickProps) => <Checkbox role="switch" {...props} />;

interface ChoicesProps<Value extends string> {
  label: string;
  value: Value;
  options: readonly Option<NoInfer<Value>>[];
  onChange(value: NoInfer<Value>): void;
}

export function Choices<Value extends string>({ label, value, options, onChange }: ChoicesProps<Value>) {
  const name = useId();
  return (
    <fieldset className="choices">
      <legend>{label}</legend>
      {options.map(spelt).map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          <span>{option.label}</span>
          {option.hint && <small>{option.hint}</small>}
        </label>
      ))}
    </fieldset>
  );
}

/** Suggestions for the `Input` whose `list` is this `id`. */
export function TimeZones({ id }: { id: string }) {
  return (
    <datalist id={id}>
      {Intl.supportedValuesOf("timeZone").map((zone) => (
        <option key={zone} value={zone} />
      ))}
    </datalist>
  );
}

export function SearchBox({ label, ...rest }: { label: string } & Control<"input">) {
  return (
    <div className="search-box">
      <Search aria-hidden />
      <Input type="search" aria-label={label} placeholder={label} {...rest} />
    </div>
  );
}
