/** Shows the passages that an agent would be given for a question. */

import { Search } from "lucide-react";
import { useState } from "react";
import { api } from "../api";
import { Button, Card, Input, Notice, useSubmit } from "../ui";

interface Passage {
  document: string;
  place: string;
  text: string;
}

/** `base` is its path in the API. */
export function Trial({ base }: { base: string }) {
  const [query, setQuery] = useState("");
  const [passages, setPassages] = useState<Passage[]>();
  const { submit, busy, error } = useSubmit(async () => {
    setPassages(undefined);
    setPassages((await api.post<{ passages: Passage[] }>(`${base}/search`, { query })).passages);
  });
  return (
    <Card title="Try a search" description="See what an agent would be given, best first.">
      <form className="spread" onSubmit={submit}>
        <Input
          required
          pattern=".*\S.*"
          aria-label="Question"
          placeholder="Ask a question"
          value={query}
          onChange={setQuery}
        />
        <Button type="submit" icon={Search} label="Search" busy={busy} />
      </form>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {passages?.length === 0 && (
        <p className="muted" role="status">
          No passage fits that question.
        </p>
      )}
      {passages?.map(({ document, place, text }) => (
        <figure key={`${document} ${place} ${text}`} className="knowledge-passage">
          <figcaption>
            <strong>{document}</strong> <small>{place}</small>
          </figcaption>
          <p>{text}</p>
        </figure>
      ))}
    </Card>
  );
}
