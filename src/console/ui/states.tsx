import type { ComponentChildren, JSX } from "preact";
import { isMissing } from "../state/connection.ts";
import type { Read } from "../state/query.ts";
import type { Tone } from "./badge.tsx";
import { Button } from "./button.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { wordsFor } from "./words.ts";

interface NoticeProps {
  readonly tone: Tone;
  /** Links, buttons or a form, beside the text. */
  readonly controls?: ComponentChildren;
  readonly onDismiss?: () => unknown;
  readonly children: ComponentChildren;
}

export function Notice({ tone, controls, onDismiss, children }: NoticeProps): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {tone !== "idle" && <Icon name="alert" />}
      <div class="grow">{children}</div>
      {controls}
      {onDismiss && <Button kind="quiet" icon="cross" label="Dismiss" onClick={onDismiss} />}
    </div>
  );
}

export function Problem({ error }: { error: unknown }): JSX.Element | null {
  return error === undefined ? null : <Notice tone="bad">{wordsFor(error)}</Notice>;
}

interface EmptyProps {
  readonly icon: IconName;
  readonly title: string;
  readonly action?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function Empty({ icon, title, action, children }: EmptyProps): JSX.Element {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry: () => unknown }): JSX.Element {
  return (
    <Empty icon="alert" title="This could not be shown" action={<Button onClick={retry}>Try again</Button>}>
      <span role="alert">{wordsFor(error)}</span>
    </Empty>
  );
}

export function Loading({ children = "Loading…" }: { children?: string }): JSX.Element {
  return (
    <div class="loading row muted" role="status">
      <span class="spinner" />
      {children}
    </div>
  );
}

interface LoadedProps<T> {
  readonly query: Read<T>;
  readonly children: (data: T) => ComponentChildren;
}

/** Shows a query's data, or why there is none. */
export function Loaded<T>({ query: { data, error, refetch, more, truncated }, children }: LoadedProps<T>): JSX.Element {
  // What has been deleted must not go on being shown.
  if (data === undefined || isMissing(error))
    return error === undefined ? <Loading /> : <Failure error={error} retry={refetch} />;
  return (
    <>
      <Problem error={error} />
      {truncated && <Notice tone="idle">The start of this is no longer kept.</Notice>}
      {children(data)}
      {more && (
        <Button kind="quiet" onClick={more}>
          Show more
        </Button>
      )}
    </>
  );
}
