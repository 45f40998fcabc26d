/** A message of the server's, in which `backticks` mark names. Notices, toasts and fields' errors use it already. */

import type { ReactNode } from "react";

export function Message({ children }: { children: ReactNode }) {
  if (typeof children !== "string") return children;
  return children.split(/`([^`\n]+)`/).map((part, index) =>
    index % 2 ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: A part has no identity but its place.
      <code key={index} className="message-name">
        {part}
      </code>
    ) : (
      part
    ),
  );
}
