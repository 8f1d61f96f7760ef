// The frame of a modal dialog.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { dialog } from "../../input/keys";
import { IconButton } from "../controls";

export const closeDialog = (): null => (dialog.value = null);

export function Dialog({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opened = element.current;
    opened?.showModal();
    // Closing gives the focus back.
    return () => opened?.close();
  }, []);
  return (
    <dialog ref={element} aria-label={title} onCancel={closeDialog}>
      <div class="title">
        <h2>{title}</h2>
        <IconButton icon="close" label="Close" onClick={closeDialog} />
      </div>
      {children}
    </dialog>
  );
}
