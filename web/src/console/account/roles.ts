/** The roles, from the narrowest. To the API an owner is an admin with a flag. */

export const ROLES = [
  { value: "viewer", label: "Viewer", hint: "Sees apps, conversations and costs." },
  { value: "operator", label: "Operator", hint: "Also approves actions and takes over conversations." },
  { value: "editor", label: "Editor", hint: "Also builds and publishes apps." },
  { value: "admin", label: "Admin", hint: "Also manages users and keys." },
  { value: "owner", label: "Owner", hint: "Can do everything on this server." },
] as const;

export type Role = (typeof ROLES)[number]["value"];
