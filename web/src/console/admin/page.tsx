/** The Admin page. Each of its tabs is a line in `TABS`. */

import "./admin.css";
import { Building2 } from "lucide-react";
import { type ComponentType, useState } from "react";
import { reload } from "../api";
import { useMe } from "../me";
import { navigate } from "../router";
import { Button, PageHeader, Tabs } from "../ui";
import { Plans } from "../usage/plans";
import { Companies, NewCompany } from "./companies";
import { Keys } from "./keys";
import { Users } from "./users";

interface Tab {
  value: string;
  label: string;
  View: ComponentType;
  shown?(me: ReturnType<typeof useMe>): boolean;
}

const TABS: [Tab, ...Tab[]] = [
  { value: "users", label: "Users", View: Users },
  { value: "keys", label: "Keys", View: Keys },
  { value: "companies", label: "Companies", View: Companies, shown: (me) => me.can("host") && me.several_companies },
  { value: "plans", label: "Plans", View: Plans, shown: (me) => me.can("host") },
];

export default function Admin({ tab }: { tab?: string }) {
  const me = useMe();
  const [hosting, setHosting] = useState(false);
  const tabs = TABS.filter(({ shown }) => shown?.(me) ?? true);
  const { value, View } = tabs.find((each) => each.value === tab) ?? TABS[0];
  const stopHosting = async (made: boolean) => {
    setHosting(false);
    if (!made) return;
    await reload("/me");
    navigate("#/admin/companies");
  };
  return (
    <>
      <PageHeader title="Admin" description={me.several_companies && me.company.title}>
        {me.can("host") && !me.several_companies && (
          <Button kind="quiet" icon={Building2} onClick={() => setHosting(true)}>
            Host another company
          </Button>
        )}
      </PageHeader>
      <Tabs label="Sections" value={value} tabs={tabs} onChange={(to) => navigate(`#/admin/${to}`)} />
      <View />
      {hosting && <NewCompany onClose={stopHosting} />}
    </>
  );
}
