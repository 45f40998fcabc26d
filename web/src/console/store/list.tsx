/** The Store: the templates from which an app can be made. */

import { ArrowRight } from "lucide-react";
import { path } from "../api";
import { Loaded, PageHeader, Select, Tile } from "../ui";
import { iconOf, useTemplates } from "./template";

export default function Store() {
  const { templates, language, languages, setLanguage } = useTemplates();
  const footer = (
    <>
      <span>Set it up</span>
      <ArrowRight aria-hidden />
    </>
  );
  return (
    <>
      <PageHeader
        title="Store"
        description="Ready-made apps. Answer a few questions, and one is running and yours to edit."
      >
        <Select aria-label="Language" value={language} onChange={setLanguage} options={languages} />
      </PageHeader>
      <Loaded from={templates}>
        {({ templates }) => (
          <div className="tiles tiles-wide">
            {templates.map((template) => (
              <Tile
                key={template.name}
                icon={iconOf(template)}
                title={<span lang={language}>{template.title}</span>}
                href={path`#/store/${template.name}?language=${language}`}
                footer={footer}
              >
                <p className="muted" lang={language}>
                  {template.description}
                </p>
              </Tile>
            ))}
          </div>
        )}
      </Loaded>
    </>
  );
}
