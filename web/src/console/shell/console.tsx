/** The whole window: the gate until somebody is signed in, and then the sidebar and the page that the URL names. */

import "./shell.css";
import { Compass, LockKeyhole } from "lucide-react";
import { Component, lazy, type ReactNode, Suspense, useEffect, useRef } from "react";
import { forget, useApi } from "../api";
import { type Me, MeContext, useMe } from "../me";
import { pageAt } from "../pages";
import { match, navigate, useLocation } from "../router";
import { Button, Confirmations, Empty, Failure, Loading, Toasts } from "../ui";
import { Sidebar } from "./sidebar";

const Gate = lazy(() => import("../account/gate"));

export function Console() {
  const { data, error, reload } = useApi<Me>("/me");
  const isWayIn = /^\/(link\/|return$)/.test(useLocation().path);
  return (
    <Boundary>
      <Suspense fallback={<Loading />}>
        {error?.status === 401 || isWayIn ? (
          <Gate onSignedIn={forget} />
        ) : data ? (
          <MeContext value={data}>
            <Frame />
          </MeContext>
        ) : (
          <main>{error ? <Failure error={error} retry={reload} /> : <Loading />}</main>
        )}
      </Suspense>
      <Confirmations />
      <Toasts />
    </Boundary>
  );
}

function Frame() {
  const me = useMe();
  const { path } = useLocation();
  const main = useRef<HTMLElement>(null);
  const page = pageAt(path);
  const home = me.can("review") ? "#/apps" : "#/conversations";

  useEffect(() => {
    if (path === "/") navigate(home, { replace: true });
    scrollTo(0, 0);
    // Otherwise a keyboard stays in the sidebar, or on a link that is gone.
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [path, home]);

  const back = <Button href={home}>Go to the first page</Button>;
  return (
    <div className={page?.fills ? "shell shell-filled" : "shell"}>
      <Sidebar />
      <main ref={main} tabIndex={-1} className="shell-page">
        <Boundary key={page?.stays ? page.path : path}>
          <Suspense fallback={<Loading />}>
            {!page ? (
              path !== "/" && <Empty icon={Compass} title="There is no such page" action={back} />
            ) : !me.can(page.scope) ? (
              <Empty icon={LockKeyhole} title="Your role does not allow this page" action={back}>
                An admin can change your role.
              </Empty>
            ) : (
              <page.View {...match(page.path, path)} />
            )}
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}

/** Reloading also cures the usual cause, which is that an upgrade has replaced the page's script. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  componentDidCatch = (error: Error) => reportError(error);

  render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
