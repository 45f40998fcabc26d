/** Takes dropped files and uploads them in turn, with the progress of each, or why it was refused. */

import { X } from "lucide-react";
import { useRef, useState } from "react";
import { apiUrl, HEADERS, query, Refusal } from "../api";
import { useLeaveWarning } from "../router";
import { Button, DropZone, Notice } from "../ui";

const KINDS = ".md,.markdown,.txt,.html,.htm,.pdf,.docx,.csv,.tsv,.xlsx";
const MOST_MB = 50;

interface Upload {
  id: number;
  name: string;
  sent: number;
  error?: string;
}

/** `fetch` does not tell how much has been sent. */
function send(path: string, file: File, onProgress: (sent: number) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    if (file.size > MOST_MB * 1e6) throw new Error(`A document may hold ${MOST_MB} MB; split it.`);
    const request = new XMLHttpRequest();
    request.open("POST", apiUrl(path));
    for (const [name, value] of Object.entries(HEADERS)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 1);
    request.onloadend = () =>
      request.status === 202 ? resolve() : reject(Refusal.of(request.status, request.responseText));
    request.send(file);
  });
}

/** `base` is its path in the API. */
export function Uploads({ base, onUploaded }: { base: string; onUploaded(): Promise<unknown> }) {
  const [uploads, setUploads] = useState<Upload[]>([]);
  const line = useRef({ last: 0, free: Promise.resolve() }).current;
  const drop = (id: number) => setUploads((all) => all.filter((each) => each.id !== id));
  useLeaveWarning(uploads.some(({ error }) => !error) && "Documents are still being uploaded. Leave anyway?");

  function add(file: File) {
    const id = ++line.last;
    const update = (change: Partial<Upload>) =>
      setUploads((all) => all.map((each) => (each.id === id ? { ...each, ...change } : each)));
    setUploads((all) => [
      ...all.filter(({ name, error }) => !error || name !== file.name),
      { id, name: file.name, sent: 0 },
    ]);
    line.free = line.free
      .then(() => send(`${base}/documents${query({ name: file.name })}`, file, (sent) => update({ sent })))
      .then(onUploaded)
      .then(
        () => drop(id),
        (error: Error) => update({ error: error.message }),
      );
  }

  return (
    <>
      <DropZone
        multiple
        label="Choose documents"
        hint={`PDF, DOCX, XLSX, CSV, HTML, Markdown or text, of up to ${MOST_MB} MB. One of the same name is replaced.`}
        accept={KINDS}
        onFiles={(files) => files.forEach(add)}
      />
      {uploads.map(({ id, name, sent, error }) =>
        error ? (
          <Notice
            key={id}
            tone="bad"
            title={`${name} was not added`}
            action={<Button kind="quiet" small icon={X} label={`Dismiss ${name}`} onClick={() => drop(id)} />}
          >
            {error}
          </Notice>
        ) : (
          <div key={id} className="knowledge-upload">
            <span className="clipped">{name}</span>
            <progress aria-label={name} value={sent < 1 ? sent : undefined} />
            <small>{sent === 0 ? "Waiting" : sent < 1 ? `${Math.floor(sent * 100)}%` : "Reading"}</small>
          </div>
        ),
      )}
    </>
  );
}
