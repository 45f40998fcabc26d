/** The box in which a message is typed. */

export class Composer {
  readonly #box: HTMLTextAreaElement;

  constructor(form: HTMLFormElement, box: HTMLTextAreaElement, submitted: (text: string) => void) {
    this.#box = box;
    box.addEventListener("input", () => this.#fit());
    box.addEventListener("keydown", (event) => {
      // Enter also accepts an input method's suggestion, which must not send the message.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const text = box.value.trim();
      box.value = "";
      this.#fit();
      box.focus();
      if (text) submitted(text);
    });
  }

  /** Puts back a message that was not delivered, keeping whatever has been typed since. */
  restore(text: string): void {
    this.#box.value = [this.#box.value, text].filter(Boolean).join("\n");
    this.#fit();
  }

  #fit(): void {
    this.#box.style.height = "auto";
    this.#box.style.height = `${this.#box.scrollHeight}px`;
  }
}
