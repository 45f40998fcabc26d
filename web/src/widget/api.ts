/** What widget.js adds to a page. The build publishes this file as widget.d.ts, so it imports nothing. */

export interface AntiphonChat extends HTMLElement {
  readonly isOpen: boolean;
  /**
   * A signed token, or a function that is asked whenever one is needed and gives `""` or `null` for nobody. Assigning
   * `null` signs the user out, in the site's other tabs too.
   */
  userToken: string | (() => string | null | Promise<string | null>) | null;
  open(): void;
  close(): void;
  /** Sends a message as the user, without opening the panel. */
  send(text: string, files?: File[]): void;
}

/** The `detail` of each event, whose type is its name here after `antiphon-`. */
export interface AntiphonDetails {
  /** `language` is that of the widget's own words. */
  ready: { title: string; language: string };
  open: null;
  close: null;
  message: {
    id: string;
    from: "user" | "agent";
    text: string;
    files: { name: string; type: string; size: number }[];
    /** The name of the person who wrote it in an agent's place. */
    operator?: string;
  };
  confirmation: {
    call: string;
    tool: string;
    text: string;
    arguments: Record<string, unknown>;
    by: "user" | "operator";
  };
  error: { code: string; message: string };
}

type AntiphonEvents = { [Name in keyof AntiphonDetails as `antiphon-${Name}`]: CustomEvent<AntiphonDetails[Name]> };

declare global {
  interface GlobalEventHandlersEventMap extends AntiphonEvents {}
  interface HTMLElementTagNameMap {
    "antiphon-chat": AntiphonChat;
  }
  interface Window {
    /** Each function pushed here is given the floating element, at once or when the script has made it. */
    antiphonReady?: ((chat: AntiphonChat) => void)[] | { push(use: (chat: AntiphonChat) => void): unknown };
  }
}
