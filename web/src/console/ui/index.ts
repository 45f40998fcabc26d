/**
 * The design system. Each file begins with how its parts are used. Colours are the variables in theme.css, which also
 * has the classes for layout: `stack`, `row`, `spread`, `grow`, `tiles`, `columns`, `muted`, `mono`, `clipped`,
 * `unseen`.
 * A page's own CSS is global once loaded, so its classes begin with the page's name. Icons are lucide-react's.
 */

export * from "./buttons";
export * from "./dialogs";
export * from "./drop";
export * from "./fields";
export * from "./layout";
export * from "./measures";
export * from "./media";
export * from "./message";
export * from "./paging";
export * from "./states";
export * from "./toasts";
export * from "./values";
