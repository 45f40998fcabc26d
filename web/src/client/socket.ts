/** A WebSocket that connects again, with backoff, until it is closed. */

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;

export interface SocketListener {
  opened(): void;
  received(data: string | ArrayBuffer): void;
  dropped(): void;
}

export class ReconnectingSocket {
  readonly #url: string;
  readonly #listener: SocketListener;
  #socket: WebSocket;
  #retry?: ReturnType<typeof setTimeout>;
  #failures = 0;

  constructor(url: string, listener: SocketListener) {
    this.#url = url;
    this.#listener = listener;
    this.#socket = this.#connect();
  }

  /** Bytes that were sent and have not yet left the browser. */
  get backlog(): number {
    return this.#socket.bufferedAmount;
  }

  /** Data sent while the socket is down is dropped. */
  send(data: string | ArrayBuffer): void {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(data);
  }

  /** Opening does not reset the backoff, because a server may accept the socket and then refuse the session. */
  resetBackoff(): void {
    this.#failures = 0;
  }

  /** The listener hears nothing after this. */
  close(): void {
    clearTimeout(this.#retry);
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  #connect(): WebSocket {
    const socket = new WebSocket(this.#url);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#listener.opened();
    socket.onmessage = ({ data }) => this.#listener.received(data);
    socket.onclose = () => this.#retryLater();
    return socket;
  }

  #retryLater(): void {
    const longest = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    // Chance spreads out the clients of a server that has just restarted.
    const wait = longest * (0.5 + Math.random() / 2);
    this.#retry = setTimeout(() => {
      this.#socket = this.#connect();
    }, wait);
    this.#listener.dropped();
  }
}
