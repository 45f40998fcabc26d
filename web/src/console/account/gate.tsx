/** What is shown while nobody is signed in. It calls `onSignedIn` once the browser has its cookie. */

import { LockKeyhole } from "lucide-react";
import { Button, Empty } from "../ui";

export default function Gate({ onSignedIn }: { onSignedIn(): void }) {
  return (
    <main>
      <Empty
        icon={LockKeyhole}
        title="You are not signed in"
        action={<Button onClick={onSignedIn}>Try again</Button>}
      />
    </main>
  );
}
