/** A place to drop files, or to choose them: `<DropZone label="Choose documents" hint="…" multiple onFiles={upload} />`. */

import { Upload } from "lucide-react";
import { type DragEvent, useState } from "react";

interface Props {
  label: string;
  hint?: string;
  accept?: string;
  multiple?: boolean;
  onFiles(files: File[]): void;
}

export function DropZone({ label, hint, onFiles, ...rest }: Props) {
  const [over, setOver] = useState(false);
  const drag = (event: DragEvent) => {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") onFiles([...event.dataTransfer.files]);
  };
  return (
    <label className="drop-zone" data-over={over} onDragOver={drag} onDragLeave={drag} onDrop={drag}>
      <input
        type="file"
        className="unseen"
        aria-label={label}
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          // Otherwise choosing the same file again would be no change.
          target.value = "";
        }}
        {...rest}
      />
      <Upload aria-hidden />
      <span>
        <strong>{label}</strong> or drop {rest.multiple ? "them" : "it"} here
      </span>
      {hint && <small>{hint}</small>}
    </label>
  );
}
