/** The page of all apps. */

import { PageHeader } from "../ui";

export default function Apps() {
  return <PageHeader title="Apps" />;
}
